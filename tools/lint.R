# Lints all the R code. hmmkit must be installed, for lintr to know the package's own functions.

files <- list.files(
  c("R", "tests", "vignettes", "demo", "tools", "bench", "data-raw", "inst"),
  pattern = "\\.(R|Rmd)$", recursive = TRUE, full.names = TRUE
)
lints <- lapply(setdiff(files, "R/extendr-wrappers.R"), lintr::lint)
for (found in unlist(lints, recursive = FALSE)) {
  print(found)
}
quit(status = as.integer(sum(lengths(lints)) > 0))
