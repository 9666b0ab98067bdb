objects <- withr::with_seed(1, {
  A <- two_state_moves
  B <- model_c()$emission$prob
  p <- c(0.5, 0.5)
  O <- c("a", "b", "b")
  y <- simulate(model_g(), n = 60)$y
  frame <- data.frame(y, x = rnorm(60), who = rep(1:2, 30), n = rpois(60, 3), s = rep(O, 20))
  model <- model_g()
  # R's own functions would warn of a spoilt parameter, and such a warning is the user's.
  quiet_custom <- custom_exponential()
  for (name in c("log_density", "draw", "cdf")) {
    body(quiet_custom[[name]]) <- call("suppressWarnings", body(quiet_custom[[name]]))
  }
  mixed <- hmm_model(
    A,
    list(
      s = model_c()$emission,
      n = emit_binomial(20, c(0.1, 0.3), zero_mass = 0.1),
      v = emit_mvnormal(cbind(y = c(0, 3), x = 0), diag(2)),
      x = emit_normal_mixture(A, A, 1),
      who = quiet_custom
    )
  )
  fit <- hmm_fit(y, n_states = 2, n_starts = 2)
  rich <- hmm_fit(y ~ x, frame, n_states = 2, id = "who", transition = ~x, ar = 1, n_starts = 2)
  selection <- hmm_select(y, n_states = 1:2, n_starts = 2)
  tables <- lapply(
    c(
      forward = hmm_forward,
      backward = hmm_backward,
      viterbi = hmm_viterbi,
      posterior = hmm_posterior,
      paths = hmm_enumerate,
      learnt = hmm_baum_welch
    ),
    function(f) f(A, B, p, O)
  )
  c(
    tables,
    list(
      A = A,
      B = B,
      p = p,
      O = O,
      y = y,
      frame = frame,
      model = model,
      mixed = mixed,
      fit = fit,
      rich = rich,
      selection = selection,
      small = hmm_fit(y, n_states = 1),
      emission = mixed$emission$v,
      stream = update(hmm_stream(model, lag = 1), y[1:5]),
      streams = update(hmm_stream(rich), frame[1:8, ]),
      forecast = hmm_forecast(model, y, h = 2),
      overview = summary(fit)
    )
  )
})

building <- alist(
  hmm_forward(A, B, p, O),
  hmm_backward(A, B, p, O),
  hmm_viterbi(A, B, p, O),
  hmm_posterior(A, B, p, O),
  hmm_enumerate(A, B, p, O),
  hmm_baum_welch(A, B, p, O, max_iter = 3, tol = 1e-6),
  hmm_model(A, emission, initial = p),
  hmm_family(
    "mvnormal_mixture",
    covariance = "full",
    components = 2,
    size = NULL,
    zero_mass = NULL
  ),
  emit_categorical(B),
  emit_normal(p, p),
  emit_poisson(p, zero_mass = p),
  emit_binomial(size = 3, prob = p, zero_mass = p),
  emit_negbinomial(size = p, prob = p),
  emit_negbinomial(size = p, mu = p),
  emit_gamma(p, scale = p),
  emit_lognormal(p, p),
  emit_weibull(p, p),
  emit_beta(p, p),
  emit_t(p, p, p),
  emit_vonmises(p, p),
  emit_mvnormal(A, diag(2), "full"),
  emit_normal_mixture(A, A, A),
  emit_mvnormal_mixture(A, array(0, c(2, 2, 2)), diag(2), "tied"),
  emit_custom(
    list(a = p),
    dexp,
    fit = NULL,
    draw = rexp,
    cdf = pexp,
    mean = NULL,
    discrete = FALSE
  ),
  emit_log_density()
)

using <- alist(
  hmm_loglik(model, y, id = NULL, by_sequence = FALSE, unknown = "error", threads = 1),
  hmm_loglik(mixed, frame, id = "who"),
  hmm_loglik(rich, frame),
  hmm_filter(fit, data = NULL, id = NULL),
  hmm_smooth(mixed, frame),
  hmm_decode(rich, data = NULL, method = "viterbi"),
  hmm_segments(model, y, id = NULL, method = "posterior"),
  hmm_best_paths(model, y, id = NULL, k = 2),
  hmm_sample_paths(model, y, id = NULL, n = 2),
  hmm_stationary(model),
  hmm_forecast(mixed, frame, id = NULL, h = 2, level = 0.9),
  hmm_forecast(rich, newdata = frame[1:2, ]),
  hmm_stream(fit, lag = 1),
  update(stream, y, id = NULL, unknown = "error", threads = 1),
  update(streams, frame),
  simulate(mixed, nsim = 2, seed = 1, n = 3),
  simulate(rich, data = frame, id = "who"),
  residuals(mixed, type = "forecast", data = frame, id = NULL),
  residuals(rich),
  fitted(mixed, data = frame, id = NULL),
  fitted(rich)
)

printing <- lapply(
  c(
    "forward",
    "backward",
    "viterbi",
    "posterior",
    "paths",
    "learnt",
    "mixed",
    "rich",
    "emission",
    "stream",
    "streams",
    "forecast",
    "overview",
    "selection"
  ),
  function(name) call("print", as.name(name), digits = 3)
)

fitting <- alist(
  hmm_fit(
    y,
    n_states = 2,
    family = "normal",
    id = NULL,
    initial = "free",
    n_starts = 2,
    max_iter = 5,
    tol = 1e-6,
    method = "em",
    threads = 1,
    progress = FALSE,
    cluster = NULL
  ),
  hmm_fit(
    y ~ x,
    frame,
    n_states = 2,
    transition = ~x,
    ar = 1,
    known_states = NULL,
    weights = NULL,
    n_starts = 1,
    max_iter = 5
  ),
  hmm_fit(
    model,
    y,
    fixed = "sd[1]",
    tied = NULL,
    pseudocount = 0,
    start = NULL,
    unknown = "error",
    max_iter = 5
  ),
  hmm_fit(rich, frame, max_iter = 2),
  hmm_select(y, data = NULL, n_states = 1:2, criterion = "BIC", n_starts = 1, max_iter = 5),
  update(fit, n_states = 1, max_iter = 5),
  anova(small, fit),
  as.data.frame(selection),
  coef(rich),
  vcov(rich, method = "information"),
  confint(fit, parm = 1, level = 0.9),
  confint(fit, method = "bootstrap", n_boot = 20),
  logLik(rich),
  nobs(rich),
  summary(rich, se = TRUE, level = 0.9),
  summary(mixed),
  predict(rich, newdata = frame[1:4, ], type = "transition", id = NULL, level = 0.9),
  predict(fit, newdata = y),
  tidy(rich, conf.int = TRUE, conf.level = 0.9),
  glance(rich),
  augment(rich, data = frame, newdata = NULL, id = NULL)
)

plotting <- alist(
  plot(fit, type = NULL, data = y, id = NULL),
  plot(rich, type = "effects", effect = NULL, covariates = NULL, level = 0.9),
  plot(forward, times = 1:2, digits = 2),
  plot(backward, times = 1:2),
  plot(viterbi, digits = 2),
  plot(posterior, times = 1:2),
  plot(forecast, id = NULL, history = 10),
  plot(selection)
)

test_that("every export and method is among the calls", {
  calls <- c(building, using, printing, fitting, plotting)
  called <- vapply(calls, function(call) deparse(call[[1]]), "")
  # hmm_last_fit() takes no input, and each autoplot() method is plot()'s.
  expect_identical(setdiff(getNamespaceExports("hmmkit"), called), "hmm_last_fit")
  methods_of <- function(call) {
    if (length(call) > 1) paste(deparse(call[[1]]), class(eval(call[[2]], objects)), sep = ".")
  }
  methods <- grep("^(?!autoplot).*[.]hmmkit_", ls(asNamespace("hmmkit")), value = TRUE, perl = TRUE)
  expect_identical(setdiff(methods, unlist(lapply(calls, methods_of))), character())
})

test_that("building a model survives bad input", {
  expect_survival(building, objects, tries = 60)
})

test_that("using a model survives bad input", {
  expect_survival(using, objects, tries = 40)
})

test_that("printing survives bad input", {
  expect_survival(printing, objects, tries = 20)
})

test_that("fitting survives bad input", {
  expect_survival(fitting, objects, tries = 15)
})

test_that("plotting survives bad input", {
  skip_if_not_installed("ggplot2")
  expect_survival(plotting, objects, tries = 3)
})
