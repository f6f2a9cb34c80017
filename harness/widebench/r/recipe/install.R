# Installs from CRAN those of the packages on its command line that are missing; "study" stands for the study's
# that conda-forge lacks. CRAN serves only current versions, so each of these is named with the version that was
# tested, and any other is installed with a notice.
tested <- c(
  RWekajars = "3.9.3-2", RWeka = "0.4-50", RcppDE = "0.1.9", ADMM = "0.3.4", maotai = "0.3.0",
  Rdimtools = "1.1.4"
)

asked <- commandArgs(trailingOnly = TRUE)
study <- "study" %in% asked

options(timeout = 120)
mirror <- Sys.getenv("WIDEBENCH_CRAN")
if (nzchar(mirror)) options(repos = c(CRAN = mirror)) else chooseCRANmirror(ind = 1, local.only = TRUE)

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
for (package in union(if (study) names(tested), setdiff(asked, "study"))) {
  message("R package ", package)
  log_dir <- file.path(tempdir(), "logs")
  # The study's get no dependencies, so that conda's prebuilt packages stay.
  is_tested <- package %in% names(tested)
  needs <- if (is_tested) FALSE else NA
  reason <- why_missing(
    package, install.packages(package, dependencies = needs, quiet = TRUE, keep_outputs = log_dir)
  )
  if (!is.null(reason)) {
    failed <- c(failed, package)
    log <- file.path(log_dir, paste0(package, ".out"))
    message("  could not be installed: ", reason)
    if (file.exists(log)) message(paste0("  | ", tail(readLines(log), 15), collapse = "\n"))
  } else if (is_tested && packageVersion(package) != tested[[package]]) {
    message("  is ", packageVersion(package), "; widebench was tested with ", tested[[package]])
  }
}

if (study) {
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
}

if (length(failed) > 0) {
  message("Missing R packages: ", toString(failed), ".")
  quit(status = 1)
}
