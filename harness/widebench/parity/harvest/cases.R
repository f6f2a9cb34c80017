# From the calls of one function to its cases: run them, add variations, and ask R for each answer afresh.

SEED <- 1L
OTHER_SEEDS <- 2:4
VARIATIONS_TRIED <- 320
RAISING <- c("stop", "stopifnot", "match.arg", "abort", "cli_abort", "warning", "warn", "cli_warn")
CRASHES_BORNE <- 6
SIZES_TRIED <- c(100, 30, 12)

# Roughly the bytes of a value in a file of cases.
size_of <- function(value) {
  own <- if (is.list(value)) sum(vapply(value, size_of, 0))
    else if (is.character(value)) sum(nchar(value, "bytes", keepNA = FALSE) + 3)
    else if (is.double(value)) sum(ifelse(unclass(value) == signif(unclass(value), 6), 6, 19), na.rm = TRUE)
    else 4 * length(value)
  own + 20 + sum(vapply(attributes(value), size_of, 0))
}

# Whether the condition being handled comes from the package's own words, and not from a mishap in its code.
is_meant <- function(package) {
  parents <- sys.parents()
  any(vapply(seq_along(parents), function(frame) {
    head_of(sys.call(frame)) %in% RAISING && identical(topenv(sys.frame(parents[frame])), asNamespace(package))
  }, NA))
}

# R's answer: a `value` or an `error`. `mishap` marks an error or a warning that the package did not mean.
answer_of <- function(package, name, arguments, seed = SEED) {
  warnings <- character()
  mishap <- FALSE
  meant <- FALSE
  note_raiser <- function(condition) meant <<- is_meant(package)
  note_warning <- function(condition) {
    mishap <<- mishap || !is_meant(package)
    warnings <<- union(warnings, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  stream <- globalenv()$.Random.seed
  settings <- options()
  on.exit({ options(settings); grDevices::graphics.off() })
  answer <- tryCatch(
    withCallingHandlers(error = note_raiser, warning = note_warning, {
      result <- caller(package, name, arguments)()
      list(value = stored_result(result), class = class(result)[1], mishap = mishap,
           functions = if (is.list(result)) names(Filter(is.function, unclass(result))))
    }),
    error = function(condition) list(error = conditionMessage(condition), mishap = !meant)
  )
  c(answer, list(warnings = utils::head(warnings, 3), random = !identical(stream, globalenv()$.Random.seed)))
}

is_empty <- function(value) is.null(value) || is.list(value) && !length(value)

# Why a call makes no case, or NULL.
objection_to <- function(arguments, answer, largest) {
  if (is.null(answer$error) && is_empty(answer$value)) {
    return(if (answer$class == "NULL") "it returns nothing" else sprintf("its result, of class %s, holds no values", answer$class))
  }
  if (size_of(arguments) + size_of(answer$value) > largest) sprintf("it is larger than %g kB", largest / 1000)
}

# Runs in a copy of the process. Before each call it saves what it has, so that a call that kills it is known.
explore <- function(package, name, calls, limits, progress) {
  attach_package(package)
  names <- callees(name, package, but = getNamespaceExports(package))
  hints <- hints_in(lapply(names, function(each) body(asNamespace(package)[[each]])))
  definition <- getExportedValue(package, name)
  state <- if (file.exists(progress)) readRDS(progress) else list(cases = list(), left_out = list(), done = 0)
  state$unmeasured <- unmeasured(name, names, package)
  meter <- measure(names, package)
  state$probes <- meter$probes

  run <- function(arguments, seconds) {
    answer <- NULL
    setTimeLimit(elapsed = seconds)
    on.exit(setTimeLimit())
    started <- proc.time()[[3]]
    reached <- meter$reached(function() answer <<- answer_of(package, name, arguments))
    spent <- proc.time()[[3]] - started
    objection <- if (spent >= seconds) "it takes too long" else objection_to(arguments, answer, limits$bytes)
    list(arguments = arguments, reached = reached, answer = answer, objection = objection, seconds = spent)
  }
  reaches_more <- function(case) !all(case$reached %in% unlist(lapply(state$cases, `[[`, "reached")))
  keep <- function(case, origin, change = "") state$cases[[length(state$cases) + 1]] <<- c(case, origin = origin, change = change)
  leave_out <- function(origin, reason) state$left_out[[length(state$left_out) + 1]] <<- list(origin = origin, reason = reason)

  for (call in calls[seq_along(calls) > state$done]) {
    state$done <- state$done + 1
    saveRDS(c(state, running = call$origin), progress, compress = FALSE)
    case <- run(call$arguments, limits$seconds)
    if (!is.null(case$answer$error) && is.null(call$stopped) && is.null(case$objection)) {
      case$objection <- paste("on its stored arguments alone, R stops:", case$answer$error)
    }
    if (is.null(case$objection) && length(state$cases) >= limits$cases && !reaches_more(case)) {
      case$objection <- sprintf("it reaches no more than the first %d cases", limits$cases)
    }
    if (is.null(case$objection)) keep(case, call$origin) else leave_out(call$origin, case$objection)
    if (any(startsWith(c(case$objection, ""), "it is larger")) && any(vapply(call$arguments, is_data, NA))) {
      for (rows in SIZES_TRIED) {
        cut <- run(with_rows(call$arguments, function(all) spread(all, rows)), limits$seconds)
        if (!is.null(cut$objection) || !is.null(cut$answer$error)) next
        if (length(state$cases) < limits$cases || reaches_more(cut)) keep(cut, call$origin, sprintf("%d of its rows", rows))
        break
      }
    }
  }

  # Breadth first, from the smallest call on. A variation that reaches more is varied in its turn.
  answered <- function(case) is.null(case$answer$error)
  waiting <- Filter(answered, state$cases)
  waiting <- waiting[order(vapply(waiting, function(case) size_of(case$arguments), 0))]
  told <- vapply(state$cases, `[[`, "", "change")
  deadline <- proc.time()[[3]] + limits$seconds
  tried <- readLines(paste0(progress, ".tried"))
  saveRDS(state, progress, compress = FALSE)
  while (length(waiting) && limits$vary) {
    base <- waiting[[1]]
    waiting <- waiting[-1]
    size <- size_of(base$arguments)
    for (variation in suppressWarnings(variations_of(base$arguments, definition, hints))) {
      change <- paste(c(base$change[nzchar(base$change)], variation$change), collapse = ", ")
      key <- paste(base$origin, size, change)
      may_tell <- variation$telling && !variation$change %in% told && length(state$cases) < 2 * limits$cases
      if (key %in% tried || !may_tell && !reaches_more(list(reached = seq_along(state$probes$line)))) next
      if (length(tried) >= VARIATIONS_TRIED || proc.time()[[3]] > deadline) return(state)
      tried <- c(tried, key)
      cat(key, "\n", sep = "", file = paste0(progress, ".tried"), append = TRUE)
      case <- run(variation$arguments, min(limits$seconds, 2 + 10 * base$seconds))
      if (!is.null(case$objection) || case$answer$mishap && !(answered(case) && base$answer$mishap)) next
      is_new <- function(other) !identical(other$answer$value, case$answer$value)
      tells <- may_tell && answered(case) && all(vapply(state$cases, is_new, NA))
      more <- reaches_more(case)
      if (!more && !tells) next
      keep(case, base$origin, change)
      saveRDS(state, progress, compress = FALSE)
      told <- c(told, variation$change)
      if (more && answered(case)) waiting <- c(waiting, state$cases[length(state$cases)])
    }
  }
  state
}

explored <- function(package, name, calls, limits) {
  progress <- tempfile()
  file.create(paste0(progress, ".tried"))
  on.exit(unlink(paste0(progress, c("", ".tried"))))
  setbacks <- 0
  repeat {
    answer <- apart(function() explore(package, name, calls, limits, progress), 4 * limits$seconds)
    if (is.null(answer$trouble)) return(answer$value)
    state <- if (file.exists(progress)) readRDS(progress)
    if (is.null(state) || setbacks > CRASHES_BORNE) stop("measuring ", name, " ", answer$trouble)
    if (is.null(state$running)) {
      setbacks <- setbacks + 1
      limits$vary <- limits$vary && answer$trouble == "crashed R" && setbacks < CRASHES_BORNE
    } else {
      state$left_out <- c(state$left_out, list(list(origin = state$running, reason = paste("it", answer$trouble))))
      state$running <- NULL
    }
    saveRDS(state, progress, compress = FALSE)
  }
}

# The parts of a result that another run changes. "" stands for the whole.
changing_parts <- function(answer, again) {
  one <- answer$value
  other <- again$value
  if (identical(one, other)) return(character())
  if (!is.list(one) || is.null(names(one)) || !identical(names(one), names(other))) return("")
  names(one)[!mapply(identical, one, other)]
}

# The case as it is stored. Its answer comes from the function as installed, without probes.
finished <- function(case, package, name) {
  answer <- answer_of(package, name, case$arguments)
  others <- lapply(if (answer$random) OTHER_SEEDS, answer_of, package = package, name = name, arguments = case$arguments)
  changing <- unlist(lapply(c(list(case$answer), others), changing_parts, answer = answer))
  list(
    arguments = lapply(case$arguments, undressed), attributes = lapply(unname(case$arguments), dress_of),
    value = answer$value, error = c(answer$error, "")[1], warnings = answer$warnings, seed = SEED, random = answer$random,
    unstored = as.character(answer$functions),
    changing = as.character(unique(changing)), origin = case$origin, change = case$change, reached = case$reached
  )
}

cases_of <- function(package, name, folder, limits) {
  preload(package)
  files <- list.files(folder, full.names = TRUE)
  calls <- lapply(files, function(file) tryCatch(readRDS(file), error = function(condition) NULL))
  calls <- Filter(Negate(is.null), calls)
  origins <- vapply(calls, `[[`, "", "origin")
  # The user's scripts and the function's own page come first, as a limit keeps the first.
  calls <- calls[order(!startsWith(origins, "script"), origins != paste("example", name), origins, method = "radix")]
  refused <- Filter(function(call) !is.null(call$reason), calls)
  calls <- Filter(function(call) is.null(call$reason), calls)
  state <- explored(package, name, calls[!duplicated(lapply(calls, `[[`, "arguments"))], limits)
  finish <- function(cases) apart(function() { attach_package(package); lapply(cases, finished, package, name) }, 8 * limits$seconds)
  all <- if (length(state$cases)) finish(state$cases)
  if (!is.null(all$trouble)) {
    each <- lapply(state$cases, function(case) c(finish(list(case)), origin = case$origin))
    all$value <- unlist(lapply(each, `[[`, "value"), recursive = FALSE)
    for (one in each) if (!is.null(one$trouble)) refused <- c(refused, list(list(origin = one$origin, reason = paste("it", one$trouble))))
  }
  left_out <- c(refused, state$left_out)
  list(
    cases = as.list(all$value), probes = state$probes, unmeasured = state$unmeasured,
    left_out = list(origin = vapply(left_out, `[[`, "", "origin"), reason = vapply(left_out, `[[`, "", "reason"))
  )
}

# R's values for several lists of arguments; NULL where it stops or the time is up.
values_for <- function(package, name, lists, attributes, seconds) {
  deadline <- Sys.time() + seconds / 4
  answer <- apart(seconds = seconds, function() {
    attach_package(package)
    lapply(lists, function(arguments) {
      if (Sys.time() < deadline) answer_of(package, name, Map(dressed, arguments, attributes))$value
    })
  })
  if (is.null(answer$trouble)) answer$value else vector("list", length(lists))
}
