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

# With `partly`, an S4 object is a list of its slots, and a marker stands for what cannot cross.
pack <- function(value, where = "result", partly = FALSE) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (is.data.frame(value) && !all(vapply(value, function(column) is.null(dim(column)), NA))) value <- flattened(value)
  if (partly && typeof(value) == "S4") value <- if (inherits(value, "Matrix")) as.matrix(value) else slots_of(value)
  type <- typeof(value)
  crosses <- type %in% c("NULL", "logical", "integer", "double", "complex", "character", "list")
  if (!crosses || inherits(value, "integer64")) {
    if (partly) return(pack(structure(class(value)[1], class = "uncrossable")))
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
    return(list(type = type, elements = Map(pack, value, places, partly), na = integer(), attributes = attributes))
  }
  na <- which(is.na(value) & (if (type %in% c("double", "complex")) !is.nan(value) else TRUE))
  if (length(na) > 0) value[na] <- vector(type, 1)
  if (type == "character") value <- enc2utf8(value)
  if (type == "character" && !all(validUTF8(value))) stop(where, " holds text that is not UTF-8.", call. = FALSE)
  list(type = type, elements = if (type == "complex") cbind(Re(value), Im(value)) else value, na = na, attributes = attributes)
}

# A column that is a matrix or a table, as a column for each of its own.
flattened <- function(frame) {
  columns <- lapply(frame, function(column) {
    if (is.data.frame(column)) return(flattened(column))
    if (is.matrix(column)) return(matrix(unclass(column), nrow(column), dimnames = list(NULL, colnames(column))))
    if (is.list(column) && !inherits(column, "POSIXlt")) I(column) else column
  })
  structure(do.call(data.frame, c(columns, list(check.names = FALSE))), row.names = .row_names_info(frame, 0L))
}

slots_of <- function(object) {
  slots <- attributes(object)
  slots$class <- NULL
  lapply(slots, function(slot) if (!identical(slot, as.name("\001NULL\001"))) slot)  # how a slot holds NULL
}

kept_attributes <- function(value) {
  kept <- attributes(value)
  kept <- kept[intersect(c("names", "dim", "dimnames", if (is.factor(value)) "levels"), names(kept))]
  classes <- intersect(class(value), c("data.frame", "ordered", "factor", "Date", "POSIXct", "POSIXt", "difftime", "uncrossable"))
  if (length(classes) > 0) kept$class <- classes
  zone <- if (inherits(value, "POSIXct")) attr(value, "tzone")[1]
  if (isTRUE(nzchar(zone))) kept$tzone <- zone
  if (inherits(value, "difftime")) kept$units <- attr(value, "units")
  if (is.data.frame(value)) kept$row.names <- .row_names_info(value, 0L)
  kept
}

# Attributes of `arguments` say how to call: `keywords` (see with_r_names), `partly` (see pack), and `draws`, which
# asks for a list of the results under so many seeds.
call_packed <- function(source, arguments, seed) {
  arguments <- unpack(arguments)
  draws <- attr(arguments, "draws")
  value <- if (is.null(draws)) call_source(source, arguments, seed) else {
    set.seed(seed)
    lapply(sample.int(.Machine$integer.max, draws), call_source, source = source, arguments = arguments)
  }
  pack(value, partly = !is.null(attr(arguments, "partly")))
}
