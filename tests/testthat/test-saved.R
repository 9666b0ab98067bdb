# The files in fixtures/ were saved in format version 1, and must never be saved again:
#
# - model-1.rds is `model_g()`;
# - fit-1.rds is `hmm_fit(y ~ poly(x, 2), data, 2, id = "who", transition = ~g)`, on 300 simulated
#   rows in three interleaved sequences;
# - stream-1.rds follows that fit with a lag of 2, and has had the first 70 rows.

saved <- function(name) {
  readRDS(test_path("fixtures", paste0(name, "-1.rds")))
}

test_that("a model in format 1 gives the same numbers", {
  expect_near(hmm_loglik(saved("model"), c(0, 3, 100, 0)), -4712.864008, 1e-6)
  expect_identical(printed(saved("model")), printed(model_g()))
})

test_that("a fit with covariates in format 1 gives the same numbers", {
  fit <- saved("fit")
  expect_near(
    c(fit$loglik, hmm_loglik(fit), hmm_loglik(fit, fit$data)),
    rep(-516.43468540, 3),
    1e-7
  )
  expect_near(mean(hmm_smooth(fit)[, 1]), 0.56592464, 1e-7)
  expect_near(sqrt(diag(vcov(fit)))[["sd[1]"]], 0.06032, 1e-4)
  forecast <- hmm_forecast(fit, newdata = data.frame(x = 1, g = "v"))
  expect_near(forecast$response$mean[3], 3.61482278, 1e-7)
  expect_near(hmm_fit(fit, fit$data)$loglik, fit$loglik, 1e-5)
})

test_that("a stream in format 1 resumes", {
  stream <- update(saved("stream"), saved("fit")$data[-(1:70), ])
  expect_near(stream$loglik, -516.43468540, 1e-7)
  expect_near(stream$probs["3", ], hmm_smooth(saved("fit"))[294, ], 1e-9)
})

test_that("a newer format is refused by name", {
  newer <- function(name) replace(saved(name), "format_version", 2L)
  expect_refusal(hmm_loglik(newer("model"), 1), "format", "format 2", "update the package")
  expect_refusal(summary(newer("fit")), "format", "format 2")
  expect_refusal(update(newer("stream"), 1), "format", "format 2")
  expect_refusal(print(newer("stream")), "format", "format 2")
})

test_that("a saved fit or stream leaves its caller's variables behind", {
  data <- saved("fit")$data
  fit_beside <- function(ballast) {
    force(ballast)
    degree <- 2
    centred <- function(x) x - 1
    environment(centred) <- baseenv()
    hmm_fit(y ~ poly(x, degree), data, 2, transition = ~ centred(x), n_starts = 2)
  }
  set.seed(1)
  fit <- fit_beside(runif(1e6))
  for (object in list(fit, update(hmm_stream(fit), data), hmm_forecast(fit, newdata = data[1, ]))) {
    expect_lt(length(serialize(object, NULL)), 2e5)
  }
  expect_equal(hmm_loglik(unserialize(serialize(fit, NULL)), data), fit$loglik)
})
