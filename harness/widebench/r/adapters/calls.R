# What every call from Python goes through.

# Weka's Java machine reads these when RWeka loads.
options(java.parameters = c(
  "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dweka.packageManager.offline=true",
  paste0("-XX:ErrorFile=", file.path(tempdir(), "java-crash.log"))
))

# Text sorts by code point on every machine.
Sys.setlocale("LC_COLLATE", "C")

answer_call <- function(name, arguments) {
  RNGkind("Mersenne-Twister", "Inversion", "Rejection")
  warnings <- character()
  keep_warning <- function(condition) {
    warnings <<- union(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  answer <- tryCatch(
    list(value = plain(withCallingHandlers(do.call(name, arguments), warning = keep_warning)), error = NULL),
    error = function(condition) list(value = NULL, error = error_text(condition))
  )
  c(answer, list(warnings = warnings))
}

error_text <- function(condition) {
  text <- trimws(conditionMessage(condition))
  if (!inherits(condition, "packageNotFoundError")) return(text)
  paste0(
    text, ". Run `widebench setup-r --packages ", condition$package,
    "`, or name the library that has it in WIDEBENCH_R_LIBS."
  )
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
  set.seed(seed)  # What precedes the function in its source may draw too.
  user_function <- eval(parse(text = source, keep.source = FALSE), new.env(parent = globalenv()))
  if (!is.function(user_function)) stop("the R source must end with a function, or with a function's name")
  set.seed(seed)
  do.call(function(...) user_function(...), wanted_by(user_function, arguments))
}

# A fold goes by name to a function that needs no other arguments, and else by position. Either way the function may
# leave out what it does not use.
wanted_by <- function(user_function, arguments) {
  fold <- c("X", "y", "X_test")
  signature <- args(user_function)
  if (is.null(signature)) return(arguments)
  parameters <- as.list(formals(signature))
  if (!identical(names(arguments)[1:3], fold)) {
    # R's own message would print the whole of the unused argument.
    if (length(arguments) > length(parameters) && !"..." %in% names(parameters)) {
      stop("function(", toString(names(parameters)), ") cannot take the ", length(arguments), " arguments that it is given.")
    }
    return(arguments)
  }
  extra <- arguments[-(1:3)]
  needed <- setdiff(names(Filter(function(default) identical(default, quote(expr = )), parameters)), names(extra))
  if ("X" %in% names(parameters) && all(needed %in% c(fold, "..."))) {
    return(c(arguments[intersect(fold, names(parameters))], extra))
  }
  c(unname(arguments[seq_len(if ("..." %in% needed) 3 else min(length(needed), 3))]), extra)
}

load_package <- function(package) {
  suppressMessages(loadNamespace(package))
  system.file(package = package)
}

installed_versions <- function(packages) {
  installed <- Filter(function(package) nzchar(system.file(package = package)), as.character(packages))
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
  sample.int(1, 0)  # draws nothing, but loads the stream, which randomForest's predict does not do
  latest_fits[[method]]$model
}
