\name{outward}\alias{outward}\title{outward}\description{An example.}
\examples{
if (FALSE) download.file("nowhere", "here")
centre(c(70, 80))
}
