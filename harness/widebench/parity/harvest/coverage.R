# Which statements and branches of a function a call reaches.

COMPILED <- c(".Call", ".C", ".Fortran", ".External", ".External2", ".Internal", ".Call.graphics")

# Puts a probe before each statement and branch of `names`. `reached(run)` gives the probes that `run()` passes.
measure <- function(names, package) {
  passed <- new.env()
  probes <- list()
  owner <- ""

  # A branch has a `label`, and `after` is the probe of the choice that leads to it.
  add <- function(line, label = "", after = NA, shown = line) {
    probes[[length(probes) + 1]] <<- list(owner = owner, line = line, label = label, after = after, shown = shown)
    length(probes)
  }
  behind <- function(probe, code) call("{", as.call(list(`[[<-`, passed, as.character(probe), TRUE)), code)
  statement <- function(code, node, ...) {
    probe <- add(if (head_of(code) == "{") NA else node$line, ..., shown = node$line)
    behind(probe, probed(code, node))
  }
  choice <- function(code, node, label_of) {
    entry <- add(NA)
    changed <- with_elements(code, node, function(element, node, place) {
      label <- label_of(place)
      if (is.null(label)) probed(element, node) else statement(element, node, label, entry)
    })
    if (head_of(code) == "if" && length(code) == 3) {
      changed[[4]] <- behind(add(NA, label_of(4), entry, node$line), quote(invisible()))
    }
    behind(entry, changed)
  }
  probed <- function(code, node) {
    if (!is.call(code) || head_of(code) %in% QUOTING) return(code)
    switch(head_of(code),
      "{" = with_elements(code, node, function(element, node, place) if (place > 1) statement(element, node) else element),
      "function" = with_elements(code, node, function(element, node, place) statement(element, node)),
      "if" = choice(code, node, function(place) {
        if (place > 2) paste(one_line(code[[2]], 70), "is never", if (place == 3) "true" else "false")
      }),
      "switch" = choice(code, node, function(place) {
        arm <- names_of(code)[place]
        if (place > 2) paste(one_line(code[[2]], 70), "never selects", if (nzchar(arm)) dQuote(arm, FALSE) else paste("choice", place - 2))
      }),
      "for" = , "while" = , "repeat" = choice(code, node, function(place) if (place == length(code)) "the loop never runs"),
      with_elements(code, node, function(element, node, place) probed(element, node))
    )
  }

  tables <- method_tables()
  entries <- integer()
  for (owner in names) {
    entry <- length(probes) + 1L
    changed <- rewritten(asNamespace(package)[[owner]], probed)
    if (is.null(changed)) next
    entries[owner] <- entry
    install(owner, changed, package, tables)
  }
  column <- function(name, type) vapply(probes, function(probe) as.vector(probe[[name]], typeof(type)), type)
  list(
    probes = list(owner = column("owner", ""), line = column("line", 0L), label = column("label", ""),
                  after = column("after", 0L), shown = column("shown", 0L)),
    reached = function(run) {
      rm(list = names(passed), envir = passed)
      run()
      as.integer(names(passed))
    }
  )
}

# What lies behind these functions that no probe can see.
unmeasured <- function(name, names, package) {
  home <- asNamespace(package)
  compiled <- Filter(function(each) any(COMPILED %in% all.names(body(home[[each]]))), names)
  definition <- getExportedValue(package, name)
  c(
    if (length(compiled)) paste("compiled code, called by", toString(compiled, 120)),
    if (is.primitive(definition)) "compiled code" else if (!length(names)) "code of another package",
    if (isS4(definition)) "S4 methods",
    character()
  )
}
