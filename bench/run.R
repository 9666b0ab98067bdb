# Usage: Rscript bench/run.R [PART...]     (through `make bench PARTS="..."`; see README.md)

for (file in list.files(c("bench/lib", "bench/parts"), "\\.R$", full.names = TRUE)) {
  source(file)
}
library(hmmkit)

full_parts <- list(
  agree = bench_agree, grid = bench_grid, offgrid = bench_offgrid, cliffs = bench_cliffs,
  functions = bench_functions, fits = bench_fits, large = bench_large, cluster = bench_cluster,
  interrupt = bench_interrupt, coverage = bench_coverage
)
parts <- c(full_parts, list(
  "quick-grid" = function() bench_quick("grid"),
  "quick-offgrid" = function() bench_quick("offgrid")
))

chosen <- commandArgs(trailingOnly = TRUE)
if (length(chosen) == 0) {
  chosen <- names(full_parts)
}
if (!all(chosen %in% names(parts))) {
  stop("The parts are: ", toString(names(parts)), ".", call. = FALSE)
}

# A part returns whether every call ran and every answer agreed.
sound <- vapply(parts[chosen], function(part) part(), logical(1))
if (!all(sound)) {
  stop("Failed calls or differing answers in: ", toString(chosen[!sound]), ".", call. = FALSE)
}
