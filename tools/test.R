# Runs the Rust tests, then testthat on the installed package, and ends with their total.

run_rust_tests <- function() {
  cargo <- pipe("cargo test --manifest-path src/rust/Cargo.toml -p hmmkit-core --no-fail-fast", "r")
  output <- character()
  while (length(line <- readLines(cargo, n = 1)) > 0) {
    writeLines(line)
    output <- c(output, line)
  }
  broke <- close(cargo) != 0
  results <- grep("^test result:", output, value = TRUE)
  count <- function(outcome) {
    sum(as.integer(sub(paste0(".* (\\d+) ", outcome, ".*"), "\\1", results)))
  }
  # A compile error or a crash reports no failed test, yet is a failure.
  c(passed = count("passed"), failed = max(count("failed"), broke))
}

run_r_tests <- function() {
  results <- as.data.frame(testthat::test_dir(
    "tests/testthat",
    package = "hmmkit", load_package = "installed", reporter = "summary", stop_on_failure = FALSE
  ))
  failed <- results$failed > 0 | results$error
  c(passed = sum(!failed & !results$skipped), failed = sum(failed))
}

Sys.setenv(NOT_CRAN = "true")
total <- run_rust_tests() + run_r_tests()
cat(sprintf("%d passed, %d failed\n", total[["passed"]], total[["failed"]]))
quit(status = as.integer(total[["failed"]] > 0))
