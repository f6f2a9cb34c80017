# Which arguments and results can be stored as plain values, and calling a function on stored arguments.

VECTORS <- c("logical", "integer", "double", "complex", "character")
PLAIN_CLASSES <- c("factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime", "matrix", "array", "numeric")
# Arrays with a few plain attributes, which are stored beside them.
DRESSED_CLASSES <- c("table", "xtabs", "ts", "mts", "dist", "Surv", "AsIs")
SHAPE <- c("names", "dim", "dimnames")
FORMULA <- "widebench_formula"

unfit <- function(...) stop(structure(class = c("unfit", "error", "condition"), list(message = paste0(...))))

is_vector <- function(value) typeof(value) %in% VECTORS && !isS4(value) && !inherits(value, "integer64")

is_text <- function(value) !is.character(value) || all(validUTF8(enc2utf8(value)))

keeping <- function(value, names) {
  kept <- attributes(value)
  attributes(value) <- kept[intersect(names(kept), names)]
  value
}

bare <- function(value) {
  if (inherits(value, c("factor", "Date", "POSIXct", "difftime"))) {
    return(keeping(value, c(SHAPE, "levels", "class", "tzone", "units")))
  }
  keeping(value, SHAPE)
}

frame_of <- function(columns, like) structure(columns, class = "data.frame", row.names = .row_names_info(like, 0L))

# The argument as it will be stored. Signals `unfit`, with the reason, if it cannot be.
stored_argument <- function(value, label, nested = FALSE) {
  if (is.null(value)) return(NULL)
  if (inherits(value, "formula") && !nested) {
    return(structure(gsub("\\s+", " ", paste(deparse(value[], 500L), collapse = " ")), class = FORMULA))
  }
  if (is.function(value)) unfit(label, " is a function")
  if (is.language(value)) unfit(label, " is R code")
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (is.data.frame(value)) {
    if (!all(vapply(value, function(column) is.atomic(column) && is.null(dim(column)), NA))) {
      unfit(label, " is a data frame with a matrix or a list as a column")
    }
    return(frame_of(lapply(value, stored_argument, label, TRUE), value))
  }
  if (length(setdiff(oldClass(value), c(PLAIN_CLASSES, DRESSED_CLASSES, "list"))) || isS4(value)) {
    unfit(label, " is an earlier result, of class ", class(value)[1])
  }
  if (typeof(value) == "list") {
    value <- keeping(value, SHAPE)
    value[] <- lapply(value, stored_argument, paste("a part of", sub("^a part of ", "", label)), TRUE)
    return(value)
  }
  if (!is_vector(value)) unfit(label, " is of type ", typeof(value))
  if (!is_text(value)) unfit(label, " holds text that is not UTF-8")
  if (nested || !inherits(value, DRESSED_CLASSES)) return(bare(value))
  keeping(value, c(SHAPE, names(Filter(is_vector, attributes(value)))))
}

# The attributes that an argument loses as it crosses.
dress_of <- function(value) {
  if (inherits(value, FORMULA)) return(list(class = "formula"))
  if (!is.atomic(value) || is.null(value)) return(NULL)
  lost <- setdiff(names(attributes(value)), names(attributes(bare(value))))
  if (length(lost)) lapply(attributes(value)[lost], bare)
}

undressed <- function(value) if (is.atomic(value) && !is.null(value)) bare(value) else value

dressed <- function(value, dress) {
  if (identical(dress$class, "formula")) return(structure(value, class = FORMULA))
  attributes(value) <- c(attributes(value), dress)
  value
}

# The values in a result. Calls, functions and environments are no part of what a port computes.
stored_result <- function(value, depth = 0) {
  if (inherits(value, "Matrix")) value <- methods::as(value, "matrix")
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (typeof(value) == "S4") {
    slots <- methods::slotNames(value)
    value <- lapply(structure(slots, names = slots), methods::slot, object = value)
  }
  if (isS4(value)) value <- asS4(value, FALSE, FALSE)
  if (is_vector(value)) return(if (is_text(value)) bare(value))
  if (!is.list(value) || depth > 8) return(NULL)
  parts <- lapply(keeping(as.list(unclass(value)), "names"), stored_result, depth + 1)
  if (is.data.frame(value) && all(vapply(parts, function(part) is_vector(part) && is.null(dim(part)), NA))) {
    return(frame_of(parts, value))
  }
  if (is.null(names(parts))) return(if (!length(parts) || !all(vapply(parts, is.null, NA))) parts)
  parts[!vapply(parts, is.null, NA) & names(parts) != "data.name"]  # how the caller spelled the arguments
}

names_of <- function(values) if (is.null(names(values))) character(length(values)) else names(values)

is_generic <- function(definition) "UseMethod" %in% all.names(body(definition))

# A function of no arguments that makes the call. Arguments go as variables, for R deparses them into labels.
caller <- function(package, name, arguments) {
  frame <- new.env(parent = globalenv())
  labels <- names_of(arguments)
  taken <- unlist(lapply(arguments, function(value) if (is.list(value)) names(value)))
  variables <- make.unique(c(unique(taken), sub("^$", "x", labels)), "_")
  given <- Map(function(value, variable) {
    if (inherits(value, FORMULA)) return(stats::as.formula(unclass(value), frame))
    if (is.null(value) || (is.atomic(value) && length(value) == 1)) return(value)
    assign(variable, value, frame)
    as.name(variable)
  }, arguments, utils::tail(variables, length(arguments)))
  definition <- getExportedValue(package, name)
  # A method may have another name for the object than its generic has.
  if (length(labels) && is_generic(definition) && !labels[1] %in% names(formals(definition))) labels[1] <- ""
  call <- as.call(c(call("::", as.name(package), as.name(name)), structure(given, names = labels)))
  function() eval(call, frame)
}

attach_package <- function(package) suppressMessages(library(package, character.only = TRUE, warn.conflicts = FALSE))
