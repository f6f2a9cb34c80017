\name{centre}\alias{centre}\title{centre}\description{An example.}
\examples{
centre(c(1, 2, 6.5, 9), k = "median")
toy::centre(c(2, 3, 7))
try(centre(c(1, NA)))
\dontrun{centre(c(999, 1))}
}
