# Child processes keep one case's crash, hang or heap from the next case.

one_line <- function(error) gsub("\\s+", " ", conditionMessage(error))

# Runs `measure()`, which returns a list, in a forked child. Adds `problem`: "" or what went wrong.
in_child <- function(measure, timeout = 120) {
  child <- parallel::mcparallel({
    # Forking turns the byte compiler off, which would slow the plain R baselines.
    compiler::enableJIT(3)
    tryCatch(c(measure(), problem = ""), error = function(error) list(problem = one_line(error)))
  }, mc.set.seed = FALSE, silent = TRUE)
  results <- suppressWarnings(parallel::mccollect(child, wait = FALSE, timeout = timeout))
  if (is.null(results)) {
    tools::pskill(child$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(child))
    return(list(problem = paste("stopped after", timeout, "s")))
  }
  if (is.list(results[[1]])) results[[1]] else list(problem = "crashed")
}
