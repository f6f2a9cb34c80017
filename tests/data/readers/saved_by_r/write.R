# Writes the files of this folder: one made-up table, in each shape in which R's users keep one.
# Needs Bioconductor's Biobase and SummarizedExperiment. Run it here: Rscript write.R
suppressMessages({library(Biobase); library(SummarizedExperiment); library(Matrix)})

genes <- outer(1:3, 1:8, function(gene, sample) (gene * 7 + sample * sample * gene) %% 23)
dimnames(genes) <- list(c("TP53", "ERα", "TP53"), paste0("S", 1:8))
genes[2, 3] <- NA
status <- factor(rep(c("well", "sick"), 4), levels = c("unused", "sick", "well"))
about <- data.frame(status, patient = rep(4:1, each = 2), row.names = colnames(genes))
counts <- genes
storage.mode(counts) <- "integer"

frame <- data.frame(t(counts), status, seen = as.Date("2024-03-01") + 1:8, check.names = FALSE)
saveRDS(frame, "frame.rds")
saveRDS(frame, "frame_ascii.rds", ascii = TRUE, compress = FALSE)
save(frame, file = "frame.rda", compress = "bzip2")
saveRDS(genes, "matrix.rds", compress = "xz")
saveRDS(Matrix(genes, sparse = TRUE), "sparse.rds")
saveRDS(rbind(genes, status = as.character(status)), "text_matrix.rds")
saveRDS(list(x = t(genes), y = status, patient = about$patient), "list.rds")
saveRDS(list(X = genes, Y = rev(setNames(status, colnames(genes)))), "list_named_labels.rds")
saveRDS(list(x = unname(t(genes)), y = matrix(as.character(status))), "list_nameless.rds")
saveRDS(data.frame(status, gene = I(t(genes))), "matrix_column.rds")
saveRDS(list(x = t(genes), y = factor(c("Aa", "aa", "NA", "Aa", "aa", "NA", "NA", NA))), "levels.rds")
saveRDS(rev(setNames(status, colnames(genes))), "named_classes.rds")

x <- t(genes)
y <- status
helper <- function(v) stop("never run")
save(x, y, helper, file = "x_and_y.RData", version = 2)
save(genes, about, helper, file = "two_objects.RData")
save(helper, y, file = "no_table.RData")

distinct <- genes
rownames(distinct) <- c("TP53", "ERα", "TP53__2")
saveRDS(ExpressionSet(distinct, AnnotatedDataFrame(about)), "expression_set.rds")
saveRDS(list(GSE1 = ExpressionSet(distinct, AnnotatedDataFrame(about))), "list_of_one_set.rds")
saveRDS(SummarizedExperiment(list(counts = counts, logs = log1p(genes)), colData = about), "experiment.rds")
ranges <- GRanges("chr1", IRanges(1:3, width = 5, names = rownames(genes)))
sparse <- list(Matrix(unname(genes), sparse = TRUE))
saveRDS(SummarizedExperiment(sparse, rowRanges = ranges, colData = about), "ranged_experiment.rds")
