# Installs the R packages that conda-forge lacks. CRAN serves only current versions, so each is
# named with the version that was tested, and any other is installed with a notice.
tested <- c(
  RWekajars = "3.9.3-2", RWeka = "0.4-50", RcppDE = "0.1.9", ADMM = "0.3.4", maotai = "0.3.0",
  Rdimtools = "1.1.4"
)

Sys.setenv(RGL_USE_NULL = "TRUE")
options(timeout = 120)
if (identical(unname(getOption("repos")["CRAN"]), "@CRAN@")) chooseCRANmirror(ind = 1, local.only = TRUE)

installed <- function(package) nzchar(system.file(package = package))

# What R complained of while `install` ran, or NULL if the package is there afterwards.
why_missing <- function(package, install) {
  if (installed(package)) return(NULL)
  said <- character()
  hear <- function(condition) said <<- c(said, conditionMessage(condition))
  tryCatch(
    withCallingHandlers(install, warning = function(w) {
      hear(w)
      invokeRestart("muffleWarning")
    }),
    error = hear
  )
  if (installed(package)) NULL else paste(unique(gsub("\\s+", " ", said)), collapse = "; ")
}

failed <- character()
for (package in names(tested)) {
  message("R package ", package)
  log_dir <- file.path(tempdir(), "logs")
  # No dependencies, so that conda's prebuilt packages stay.
  reason <- why_missing(
    package, install.packages(package, dependencies = FALSE, quiet = TRUE, keep_outputs = log_dir)
  )
  if (!is.null(reason)) {
    failed <- c(failed, package)
    log <- file.path(log_dir, paste0(package, ".out"))
    message("  could not be installed: ", reason)
    if (file.exists(log)) message(paste0("  | ", tail(readLines(log), 15), collapse = "\n"))
  } else if (packageVersion(package) != tested[[package]]) {
    message("  is ", packageVersion(package), "; widebench was tested with ", tested[[package]])
  }
}

message("R package sigFeature")
options(timeout = 20)
reason <- why_missing("sigFeature", {
  setRepositories(ind = 1:2)  # CRAN and Bioconductor's software
  install.packages("sigFeature", quiet = TRUE)
})
if (!is.null(reason)) {
  message("  could not be installed from Bioconductor: ", reason)
  message("  SVM-RFE in R will run as widebench's own loop over e1071::svm, which gives the same ranking.")
}

if (length(failed) > 0) {
  message("Missing R packages: ", toString(failed), ". `widebench doctor` shows what they are needed for.")
  if (tolower(Sys.getenv("CI")) == "true") quit(status = 1)
}
