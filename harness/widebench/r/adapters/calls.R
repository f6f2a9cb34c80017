# What every call from Python goes through.

# Weka's Java machine reads these when RWeka loads.
options(java.parameters = c(
  "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dweka.packageManager.offline=true",
  paste0("-XX:ErrorFile=", file.path(tempdir(), "java-crash.log"))
))

MOST_WARNINGS <- 50

answer_call <- function(name, arguments) {
  RNGkind("Mersenne-Twister", "Inversion", "Rejection")
  warnings <- character()
  keep_warning <- function(condition) {
    if (length(warnings) < MOST_WARNINGS) warnings <<- unique(c(warnings, message_of(condition)))
    tryInvokeRestart("muffleWarning")
  }
  answer <- tryCatch(
    list(value = plain(withCallingHandlers(do.call(name, arguments), warning = keep_warning)), error = NULL),
    error = function(condition) list(value = NULL, error = error_text(condition))
  )
  c(answer, list(warnings = warnings, spoiled = session_state$is_spoiled))
}

# Bytes that are not UTF-8 are shown by their codes.
message_of <- function(condition) {
  iconv(enc2utf8(paste(conditionMessage(condition), collapse = " ")), "UTF-8", "UTF-8", sub = "byte")
}

error_text <- function(condition) {
  text <- trimws(message_of(condition))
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

call_source <- function(source, arguments, seed) in_isolation({
  set.seed(seed)  # What precedes the function in its source may draw too.
  user_function <- function_in(source)
  set.seed(seed)
  arguments <- wanted_by(user_function, with_r_names(arguments, user_function))
  do.call(function(...) user_function(...), arguments)
})

function_in <- function(source) {
  last <- tryCatch(
    eval(parse(text = source, keep.source = FALSE), new.env(parent = globalenv())),
    error = function(condition) stop("the R source does not load: ", error_text(condition), call. = FALSE)
  )
  if (!is.function(last)) stop("the R source must end with a function, or with a function's name")
  last
}

# A keyword is spelt as the function's parameter of the same letters is, or else with dots: na_rm as na.rm.
with_r_names <- function(arguments, user_function) {
  signature <- args(user_function)
  parameters <- if (!is.null(signature)) names(formals(signature))
  letters_of <- function(names) tolower(gsub("[._]", "", names))
  for (keyword in setdiff(attr(arguments, "keywords"), parameters)) {
    alike <- parameters[letters_of(parameters) == letters_of(keyword)]
    spelt <- if (length(alike) == 1) alike else chartr("_", ".", sub("_$", "", keyword))
    names(arguments)[names(arguments) == keyword] <- spelt
  }
  arguments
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
