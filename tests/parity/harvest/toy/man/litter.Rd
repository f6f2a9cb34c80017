\name{litter}\alias{litter}\title{litter}\description{An example.}
\examples{
plot(1:3)
writeLines("x", "litter.txt")
writeLines("x", "~/litter.txt")
assign("mean", function(...) 0, globalenv())
q()
centre(c(50, 60))
}
