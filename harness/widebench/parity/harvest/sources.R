# The code that calls a package: its help examples, its installed tests, and the user's scripts.

OUTWARD <- c(
  unlist(CONNECTING), "makeCluster", "makePSOCKcluster", "makeForkCluster", "socketAccept", "help.start",
  "h2o.init", "runApp", "startServer", "registerDoParallel", "system", "system2", "shell", "remove.packages",
  "update.packages", "available.packages", "RSiteSearch", "nsl", "url.show"
)
LARGEST_COPY <- 2e8

describe_package <- function(package) {
  if (!nzchar(system.file(package = package))) loadNamespace(package)  # for R's own error
  preload(package)
  found <- apart(function() exported_functions(package), 300)
  if (!is.null(found$trouble)) stop("loading ", package, " ", found$trouble)
  description <- utils::packageDescription(package)
  licence <- if (identical(description$Priority, "base")) "GPL-2 | GPL-3" else description$License
  list(version = description$Version, licence = licence, r = as.character(getRversion()), functions = found$value)
}

# One row for each file to run. An example is first written into `folder`.
list_sources <- function(package, functions, folder) {
  pages <- tryCatch(tools::Rd_db(package), error = function(condition) list())
  topics <- sub("\\.[Rr]d$", "", basename(as.character(names(pages))))
  examples <- file.path(folder, sprintf("example-%d.R", seq_along(pages)))
  for (each in seq_along(pages)) {
    try(tools::Rd2ex(pages[[each]], examples[each], commentDonttest = FALSE), silent = TRUE)
  }
  home <- system.file(package = package)
  tests <- list.files(file.path(home, c("tests", "tinytest", "unitTests", "testthat")), "\\.[Rr]$",
                      recursive = TRUE, full.names = TRUE)
  # These only start the files beside them, or set them up.
  tests <- tests[!grepl("^(testthat|tinytest|test-all|helper.*|setup.*|teardown.*)\\.[Rr]$", basename(tests))]
  found <- data.frame(
    path = c(examples, tests),
    origin = c(sprintf("example %s", topics), sprintf("test %s", basename(tests))),
    kind = rep(c("example", "test"), c(length(examples), length(tests)))
  )
  found <- found[file.exists(found$path), ]
  names_one <- function(path) {
    words <- unlist(strsplit(readLines(path, warn = FALSE), "[^[:alnum:]._%]+", useBytes = TRUE))
    any(functions %in% words) || any(functions != make.names(functions))
  }
  as.list(found[vapply(found$path, names_one, NA), ])
}

strings_in <- function(code) {
  if (is.character(code)) return(code)
  if (is.recursive(code) && !is.function(code)) unlist(lapply(as.list(code), strings_in), use.names = FALSE)
}

reaching_out <- function(code) {
  called <- intersect(OUTWARD, setdiff(all.names(code), all.vars(code)))
  if (length(called)) return(sprintf("was not run, as it calls %s()", called[1]))
  if (any(grepl("^(https?|ftps?)://", strings_in(code), useBytes = TRUE))) "was not run, as it names a web address"
}

# Copies what a script names into `mirror`, under the same paths, so that it can read but not change them.
copy_named_files <- function(script, from, mirror) {
  named <- strings_in(tryCatch(parse(script, keep.source = FALSE), error = function(condition) NULL))
  for (name in unique(named[grepl("^[^/~].*", named) & grepl("[^./]", named) & nchar(named) < 256])) {
    original <- Find(file.exists, file.path(c(from, dirname(script)), name))
    copy <- file.path(mirror, from, name)
    if (is.null(original) || file.exists(copy)) next
    if (sum(file.size(c(original, list.files(original, recursive = TRUE, full.names = TRUE)))) > LARGEST_COPY) next
    dir.create(dirname(copy), recursive = TRUE, showWarnings = FALSE)
    file.copy(original, dirname(copy), recursive = TRUE, copy.mode = FALSE)
    if (grepl("\\.[Rr]$", name)) copy_named_files(original, from, mirror)
  }
}

run_file <- function(path, kind, code, package, wrappers) {
  framework <- intersect(c("testthat", "tinytest"), if (kind == "test") c(basename(dirname(path)), all.names(code)))
  if (kind == "test" && "test_that" %in% all.names(code)) framework <- "testthat"
  for (each in framework) attach_package(each)
  # A test sees the package's internal functions.
  place <- if (length(framework)) new.env(parent = list2env(wrappers, parent = asNamespace(package))) else globalenv()
  helpers <- if (length(framework)) list.files(".", "^(helper|setup).*\\.[Rr]$")
  errors <- character()
  set.seed(1)
  for (statement in as.list(do.call(c, c(lapply(helpers, parse, keep.source = FALSE), list(code))))) {
    tryCatch(suppressWarnings(eval(statement, place)), error = function(condition) {
      errors <<- c(errors, conditionMessage(condition))
    })
  }
  errors
}

# Runs one file, leaving its calls in `calls`. Gives what went wrong, or "".
run_source <- function(package, functions, path, origin, kind, from, calls, seconds) {
  preload(package)
  code <- tryCatch(parse(path, keep.source = FALSE, encoding = "UTF-8"), error = identity)
  if (inherits(code, "error")) return(paste("is not valid R:", conditionMessage(code)))
  if (kind != "script" && !is.null(reason <- reaching_out(code))) return(reason)
  folder <- tempfile("source")
  answer <- apart(folder = folder, seconds = seconds, function() {
    if (kind == "test") file.copy(list.files(dirname(path), full.names = TRUE), ".", recursive = TRUE, copy.mode = FALSE)
    if (kind == "script") {
      dir.create(file.path(folder, from), recursive = TRUE)
      copy_named_files(path, from, folder)
      setwd(file.path(folder, from))
    }
    attach_package(package)
    wrappers <- watch_calls(package, functions, origin, calls)
    run_file(path, kind, code, package, wrappers)
  })
  if (!is.null(answer$trouble)) return(answer$trouble)
  if (length(answer$value)) paste("went on after an error:", answer$value[1]) else ""
}
