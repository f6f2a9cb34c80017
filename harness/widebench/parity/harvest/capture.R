# Noting the arguments of each outermost call of a package's exported functions.

CALLS_FROM_ONE_SOURCE <- 40
LARGEST_CALL <- 5e6

# Puts a wrapper in front of each function. The package's own calls do not pass them. Gives the wrappers.
watch_calls <- function(package, functions, origin, folder) {
  depth <- 0
  counts <- new.env()
  seen <- new.env()
  colons <- `::`

  save_call <- function(name, found, number) {
    place <- file.path(folder, match(name, functions))
    dir.create(place, showWarnings = FALSE)
    file <- file.path(place, sprintf("%d-%03d", Sys.getpid(), number))
    saveRDS(c(found, origin = origin), file, compress = FALSE)
    file
  }
  # Gives the file in which the call is saved, if it is.
  note_call <- function(name, call, frame) {
    count <- counts[[name]] <- sum(counts[[name]], 1)
    if (count == CALLS_FROM_ONE_SOURCE + 1) {
      save_call(name, list(reason = sprintf("calls after the first %d were not read", CALLS_FROM_ONE_SOURCE)), count)
    }
    if (count > CALLS_FROM_ONE_SOURCE) return()
    # The arguments are evaluated again by the call itself, which must get the same draws.
    stream <- globalenv()$.Random.seed
    on.exit(if (!is.null(stream)) assign(".Random.seed", stream, globalenv()))
    found <- tryCatch(
      list(arguments = suppressWarnings(arguments_of(getExportedValue(package, name), call, frame))),
      error = function(condition) list(reason = conditionMessage(condition))
    )
    if (utils::object.size(found) > LARGEST_CALL) found <- list(reason = "its arguments are larger than 5 MB")
    if (any(vapply(seen[[name]], identical, NA, found))) return()
    seen[[name]] <- c(seen[[name]], list(found))
    save_call(name, found, count)
  }
  intercept <- function(name, call, frame) {
    file <- if (depth == 0) note_call(name, call, frame)
    depth <<- depth + 1
    on.exit(depth <<- depth - 1)
    call[[1]] <- base::call("::", as.name(package), as.name(name))
    withCallingHandlers(eval(call, frame), error = function(condition) {
      if (!is.null(file)) saveRDS(c(readRDS(file), stopped = TRUE), file, compress = FALSE)
    })
  }
  wrapper_of <- function(name) {
    signature <- args(getExportedValue(package, name))
    if (is.null(signature) || name != make.names(name) && !grepl("^%.*%$", name)) return(NULL)
    as.function(c(formals(signature), as.call(list(intercept, name, as.call(list(sys.call)), as.call(list(parent.frame))))))
  }
  wrappers <- Filter(Negate(is.null), sapply(functions, wrapper_of, simplify = FALSE))
  qualified <- function(pkg, name) {
    call <- sys.call()
    wanted <- as.character(call[-1])
    if (depth == 0 && wanted[1] == package && wanted[2] %in% names(wrappers)) return(wrappers[[wanted[2]]])
    call[[1]] <- colons
    eval(call)
  }
  shims <- c(wrappers, "::" = qualified)
  attach(shims, name = "widebench:calls", warn.conflicts = FALSE)
  shims
}

method_for <- function(generic, name, object) {
  for (class in c(.class2(object), "default")) {
    method <- utils::getS3method(name, class, optional = TRUE, envir = environment(generic))
    if (!is.null(method)) return(method)
  }
  generic
}

generic_name <- function(code) {
  if (head_of(code) == "UseMethod" && length(code) > 1 && is.character(code[[2]])) return(code[[2]])
  if (is.call(code)) unlist(lapply(as.list(code), generic_name))[1]
}

# The function whose parameters name the arguments: for a generic, the method that `object` selects.
definition_for <- function(definition, object) {
  name <- generic_name(body(definition))
  if (is.null(name)) args(definition) else method_for(definition, name, object)
}

# A call's arguments, under their full names, as they will be stored.
arguments_of <- function(definition, call, frame) {
  matched <- function(definition) as.list(match.call(definition, call, envir = frame))[-1]
  known <- list()
  value_of <- function(code, label, data = NULL) {
    for (each in known) if (identical(each$code, code)) return(each$value)
    value <- tryCatch(eval(code, data, frame), error = function(condition) {
      unfit(label, " has no value outside the call")
    })
    known[[length(known) + 1]] <<- list(code = code, value = value)
    value
  }
  given <- matched(args(definition))
  if (is_generic(definition) && length(given)) {
    first <- names(formals(definition))[1]
    object <- value_of(given[[if (first %in% names(given)) first else 1]], "the first argument")
    definition <- definition_for(definition, object)
    given <- matched(definition)
  }
  given <- given[!vapply(seq_along(given), is_blank, NA, call = given)]
  labels <- ifelse(nzchar(names_of(given)), sprintf("`%s`", names_of(given)), "an unnamed argument")
  data <- if ("data" %in% names(given)) value_of(given[["data"]], "`data`")
  # A model's weights and subset are looked for among the columns first.
  columns <- if (is.list(data) && "formula" %in% names(given)) data
  values <- Map(function(code, label) value_of(code, label, if (label != "`formula`") columns), given, labels)
  values <- with_variables(values, names(formals(args(definition))))
  Map(stored_argument, values, c(labels, "`data`")[seq_along(values)])
}

# A formula crosses as text, so the variables that it finds around it go into `data`.
with_variables <- function(values, parameters) {
  for (formula in Filter(function(value) inherits(value, "formula"), values)) {
    around <- environment(formula)
    data <- values[["data"]]
    for (name in setdiff(all.names(formula), all.vars(formula))) {
      called <- get0(name, around, mode = "function")
      if (is.function(called) && identical(environment(called), globalenv())) unfit("its formula calls the example's own ", name, "()")
    }
    wanted <- setdiff(all.vars(formula), c(names(data), colnames(data), ".", "pi", "T", "F"))
    found <- Filter(function(value) !is.null(value) && !is.function(value), mget(wanted, around, ifnotfound = list(NULL), inherits = TRUE))
    if (!length(found)) next
    if (!any(c("data", "...") %in% parameters) || !is.null(data) && (!is.list(data) || "." %in% all.vars(formula))) {
      unfit("its formula takes `", names(found)[1], "` from outside the call")
    }
    columns <- c(as.list(data), found)
    is_table <- all(vapply(columns, function(column) is.atomic(column) && is.null(dim(column)), NA)) &&
      length(unique(lengths(columns))) == 1
    values[["data"]] <- if (is_table) list2DF(lapply(columns, unname)) else columns
  }
  values
}
