\name{hang}\alias{hang}\title{hang}\description{An example.}
\examples{
centre(c(30, 40))
repeat NULL
}
