test_that("under a limit on address space, large requests are errors and not aborts", {
  skip_on_cran()
  skip_on_os(c("windows", "mac", "solaris"))
  script <- withr::local_tempfile(fileext = ".R")
  code <- quote({
    library(hmmkit)
    options(hmmkit.threads = 2)
    outcome <- function(expr) {
      writeLines(tryCatch(class(expr)[1], hmmkit_error_memory = function(error) "refused"))
    }
    model <- hmm_model(matrix(1 / 8, 8, 8), emit_categorical(matrix(0.5, 8, 2)))
    y <- rep_len(1:2, 5e7)
    outcome(hmm_loglik(model, y))
    outcome(hmm_smooth(model, y))
    outcome(hmm_loglik(model, y, id = seq_along(y)))
    rm(y)
    many <- hmm_model(matrix(1), emit_mvnormal(matrix(0, 1, 200), list(diag(200))))
    outcome(hmm_fit(many, matrix(rnorm(200 * 20), 20), fixed = "mean"))
    n <- 4000
    wide <- hmm_model(matrix(1 / n, n, n), emit_categorical(matrix(1, n)))
    outcome(hmm_fit(wide, 1, max_iter = 1))
    outcome(hmm_forward(wide$transition, matrix(1, n), wide$initial, 1))
  })
  writeLines(deparse(code), script)
  command <- paste("ulimit -v 1500000;", shQuote(file.path(R.home("bin"), "Rscript")), script)
  # A threaded BLAS reserves address space for each core.
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = ":"),
    R_TESTS = "",
    OPENBLAS_NUM_THREADS = "1"
  )
  expect_identical(system(command, intern = TRUE), c("numeric", rep("refused", 5)))
})

test_that("a result whose pages are touched beforehand is still filled whole", {
  skip_on_cran()
  model <- hmm_model(matrix(1 / 8, 8, 8), emit_categorical(matrix(0.5, 8, 2)))
  expect_near(range(hmm_smooth(model, rep_len(1:2, 2.2e6))), c(1, 1) / 8, 1e-15)
})
