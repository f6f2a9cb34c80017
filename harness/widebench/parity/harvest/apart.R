# Running other people's code in a copy of this process, which may hang, crash, plot or write files.

CONNECTING <- list(
  base = c("url", "socketConnection", "serverSocket", "curlGetHeaders"),
  utils = c("download.file", "make.socket", "browseURL", "install.packages"),
  tools = "startDynamicHelp"
)

rebind <- function(name, value, home) {
  if (bindingIsLocked(name, home)) unlockBinding(name, home)
  assign(name, value, envir = home)
}

# list(value = ) from `work()`, or list(trouble = ) if it stopped, crashed or ran out of time.
apart <- function(work, seconds, folder = tempfile("apart")) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  scratch <- tempfile("home")
  dir.create(scratch)
  on.exit(unlink(c(folder, scratch), recursive = TRUE))
  saved <- file.path(scratch, "answer.rds")
  job <- parallel::mcparallel(mc.set.seed = FALSE, silent = TRUE, {
    answer <- tryCatch(
      { confine(folder, scratch); list(value = work()) },
      error = function(condition) list(trouble = paste("stopped:", conditionMessage(condition)))
    )
    saveRDS(answer, paste0(saved, ".part"), compress = FALSE)
    file.rename(paste0(saved, ".part"), saved)
  })
  ended <- function(wait) !is.null(suppressWarnings(parallel::mccollect(job, wait = FALSE, timeout = wait)))
  deadline <- Sys.time() + seconds
  while (!ended(0.2)) {
    if (Sys.time() > deadline) {
      tools::pskill(job$pid, tools::SIGKILL)
      ended(1)
      return(list(trouble = sprintf("did not finish within %g seconds", seconds)))
    }
  }
  if (file.exists(saved)) readRDS(saved) else list(trouble = "crashed R")
}

confine <- function(folder, home) {
  setwd(folder)
  homes <- c("HOME", "R_USER_DATA_DIR", "R_USER_CONFIG_DIR", "R_USER_CACHE_DIR",
             "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
  do.call(Sys.setenv, as.list(structure(rep(home, length(homes)), names = homes)))
  options(device = function(...) grDevices::pdf(NULL), warn = 0)
  silence <- file(nullfile(), "w")
  sink(silence)
  sink(silence, type = "message")
  compiler::enableJIT(0)  # Compiling a rewritten function takes longer than running it.
  refuse <- function(name, package) {
    refusal <- function(...) stop(name, "() is not allowed here", call. = FALSE)
    attached <- intersect(paste0("package:", package), search())
    for (place in c(asNamespace(package), lapply(attached, as.environment))) rebind(name, refusal, place)
  }
  for (package in names(CONNECTING)) for (name in CONNECTING[[package]]) refuse(name, package)
  for (name in c("q", "quit")) refuse(name, "base")
}

# A Java machine does not survive a fork, so a package that starts one is loaded anew in each copy.
preload <- function(package) {
  if (isNamespaceLoaded(package)) return(invisible())
  needed <- character()
  waiting <- package
  while (length(waiting)) {
    needed <- c(needed, waiting[1])
    file <- system.file("Meta", "package.rds", package = waiting[1])
    facts <- if (nzchar(file)) readRDS(file)
    waiting <- setdiff(c(waiting, names(facts$Depends), names(facts$Imports)), needed)
  }
  if (!"rJava" %in% needed) suppressMessages(loadNamespace(package))
  invisible()
}
