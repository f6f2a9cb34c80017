# What every call from Python goes through.

# Weka's Java machine reads these when RWeka loads.
options(java.parameters = c(
  "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dweka.packageManager.offline=true",
  paste0("-XX:ErrorFile=", file.path(tempdir(), "java-crash.log"))
))

answer_call <- function(name, arguments) {
  warnings <- character()
  keep_warning <- function(condition) {
    warnings <<- union(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  answer <- tryCatch(
    list(value = plain(withCallingHandlers(do.call(name, arguments), warning = keep_warning)), error = NULL),
    error = function(condition) list(value = NULL, error = trimws(conditionMessage(condition)))
  )
  c(answer, list(warnings = warnings))
}

# Only lists, strings and numeric arrays cross. An integer NA would arrive as an ordinary number.
plain <- function(value) {
  if (is.data.frame(value)) value <- as.matrix(value)
  if (is.list(value)) return(lapply(value, plain))
  if (is.factor(value)) return(as.character(value))
  if (!typeof(value) %in% c("NULL", "logical", "integer", "double", "character")) {
    stop("cannot return an R value of type ", typeof(value))
  }
  if (anyNA(value) && !is.character(value)) storage.mode(value) <- "double"
  value
}

call_source <- function(source, arguments, seed) {
  user_function <- eval(parse(text = source), new.env(parent = globalenv()))
  set.seed(seed)
  do.call(function(...) user_function(...), arguments)
}

load_package <- function(package) {
  suppressMessages(loadNamespace(package))
  system.file(package = package)
}

installed_versions <- function(packages) {
  installed <- Filter(function(package) nzchar(system.file(package = package)), packages)
  versions <- sapply(installed, utils::packageDescription, fields = "Version", simplify = FALSE)
  c(list(R = as.character(getRversion())), versions)
}

latest_fits <- new.env()

# The model for these inputs, with the random stream as its fit left it. `model` is evaluated only if the
# method's latest fit was to other inputs.
fitted_model <- function(method, inputs, seed, model) {
  key <- list(inputs, seed)
  if (!identical(latest_fits[[method]]$key, key)) {
    set.seed(seed)
    latest_fits[[method]] <- list(key = key, model = model, stream = .Random.seed)
  }
  assign(".Random.seed", latest_fits[[method]]$stream, envir = globalenv())
  latest_fits[[method]]$model
}
