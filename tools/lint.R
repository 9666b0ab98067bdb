# Lints all the R code. hmmkit must be installed, for lintr to know the package's own functions.

# lintr reads one file at a time, so it is told the names that these files define for others.
attach_shared_names <- function(files) {
  code <- unlist(lapply(files, function(file) as.list(parse(file))))
  assignments <- Filter(function(line) is.call(line) && identical(line[[1]], quote(`<-`)), code)
  shared <- attach(NULL, name = "shared names")
  for (assignment in assignments) {
    assign(deparse1(assignment[[2]]), function(...) NULL, shared)
  }
}

files <- list.files(
  c("R", "tests", "vignettes", "demo", "tools", "bench"),
  pattern = "\\.(R|Rmd)$", recursive = TRUE, full.names = TRUE
)
library(hmmkit)
library(testthat)
attach_shared_names(grep("^bench/|^tests/testthat/(helper|setup)", files, value = TRUE))
lints <- lapply(setdiff(files, "R/extendr-wrappers.R"), lintr::lint)
for (found in unlist(lints, recursive = FALSE)) {
  print(found)
}
quit(status = as.integer(sum(lengths(lints)) > 0))
