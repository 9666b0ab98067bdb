# Usage: Rscript depmix-fit.R FILE
#
# Fits the case saved in FILE with depmixS4, and replaces it with the time and log-likelihood.

source("bench/lib/depmix.R")
suppressPackageStartupMessages(library(depmixS4))

file <- commandArgs(trailingOnly = TRUE)
case <- readRDS(file)
is_random <- is.null(case$transition)

# In depmixS4 a row's covariates drive the move out of it, and in hmmkit the move into it.
if (!is_random) {
  case$data$x <- c(case$data$x[-1], 0)
}

fit_once <- function(seed) {
  set.seed(seed)
  seconds <- system.time({
    model <- depmix_model(case$job, case$data, if (is_random) ~1 else case$transition)
    fit <- depmix_fit(model, random.start = is_random)
  })[["elapsed"]]
  c(seconds = seconds, loglik = as.numeric(logLik(fit)))
}

sink(nullfile())
# One random start can be lucky or not, so the median of three stands for it.
fits <- sapply(if (is_random) 1:3 else 1, fit_once)
saveRDS(list(seconds = stats::median(fits["seconds", ]), loglik = max(fits["loglik", ])), file)
