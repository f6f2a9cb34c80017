\name{crash}\alias{crash}\title{crash}\description{An example.}
\examples{
centre(c(10, 20))
tools::pskill(Sys.getpid(), tools::SIGKILL)
}
