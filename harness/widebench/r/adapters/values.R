# Whole R values, to and from the form that crosses: type, bare elements, the places of NA, and attributes.

unpack <- function(packed) {
  names(packed) <- c("type", "elements", "na", "attribute_names", "attributes")
  value <- switch(packed$type,
    "NULL" = return(NULL),
    list = lapply(packed$elements, unpack),
    complex = complex(real = packed$elements[, 1], imaginary = packed$elements[, 2]),
    as.vector(packed$elements, packed$type)
  )
  value[packed$na] <- NA
  attributes(value) <- stats::setNames(lapply(packed$attributes, unpack), unlist(packed$attribute_names))
  value
}

pack <- function(value, where = "result") {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (is.data.frame(value) && !all(vapply(value, function(column) is.null(dim(column)), NA))) {
    value <- do.call(data.frame, c(value, list(check.names = FALSE)))
  }
  type <- typeof(value)
  crosses <- type %in% c("NULL", "logical", "integer", "double", "complex", "character", "list")
  if (!crosses || inherits(value, "integer64")) {
    stop(
      where, " is of class ", class(value)[1], ", which cannot cross to Python. ",
      "Return numbers, text, factors, matrices, data frames, or lists of these.", call. = FALSE
    )
  }
  attributes <- lapply(kept_attributes(value), pack)
  labels <- attr(value, "names")
  attributes(value) <- NULL
  if (type == "list") {
    places <- if (is.null(labels)) sprintf("%s[[%d]]", where, seq_along(value)) else sprintf("%s$%s", where, labels)
    return(list(type = type, elements = Map(pack, value, places), na = integer(), attributes = attributes))
  }
  na <- which(is.na(value) & (if (type %in% c("double", "complex")) !is.nan(value) else TRUE))
  if (length(na) > 0) value[na] <- vector(type, 1)
  if (type == "character") value <- enc2utf8(value)
  if (type == "character" && !all(validUTF8(value))) stop(where, " holds text that is not UTF-8.", call. = FALSE)
  list(type = type, elements = if (type == "complex") cbind(Re(value), Im(value)) else value, na = na, attributes = attributes)
}

kept_attributes <- function(value) {
  kept <- attributes(value)
  kept <- kept[intersect(c("names", "dim", "dimnames", if (is.factor(value)) "levels"), names(kept))]
  classes <- intersect(class(value), c("data.frame", "ordered", "factor", "Date", "POSIXct", "POSIXt"))
  if (length(classes) > 0) kept$class <- classes
  if (is.data.frame(value)) kept$row.names <- .row_names_info(value, 0L)
  kept
}

call_packed <- function(source, arguments, seed) pack(call_source(source, unpack(arguments), seed))

# The function's options and attached packages end with it, so that no answer depends on the calls before it.
call_in_isolation <- function(source, arguments, seed) {
  attached <- search()
  settings <- options()
  on.exit({
    options(settings[!mapply(identical, settings, options()[names(settings)])])
    for (name in setdiff(search(), attached)) suppressWarnings(detach(name, character.only = TRUE, force = TRUE))
  })
  call_packed(source, arguments, seed)
}
