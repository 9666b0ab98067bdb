# Draws a plot in full, which must say nothing, and returns it.
drawn <- function(plot) {
  withr::local_pdf(NULL)
  withr::local_options(lifecycle_verbosity = "warning")
  testthat::expect_silent(print(plot))
  plot
}

# The data behind each layer of this geom, such as "Point".
layers_data <- function(plot, geom) {
  layers <- Filter(function(layer) class(layer$geom)[1] == paste0("Geom", geom), plot$layers)
  unname(lapply(layers, function(layer) if (is.data.frame(layer$data)) layer$data else plot$data))
}

first_layer <- function(plot, geom) {
  layers_data(plot, geom)[[1]]
}

axis_labels <- function(plot, side, panel = 1) {
  ggplot2::ggplot_build(plot)$layout$panel_params[[panel]][[side]]$get_labels()
}

# The probabilities that a stack of states shows, by stretch of time and state.
stack_heights <- function(plot) {
  stack <- first_layer(plot, "Ribbon")
  matrix((stack$upper - stack$lower)[c(TRUE, FALSE)], ncol = nlevels(stack$state))
}

sticky_model <- function(emission) {
  hmm_model(two_state_moves, emission)
}

plotted_emissions <- function() {
  weight <- rbind(c(0.5, 0.5), c(0.2, 0.8))
  list(
    categorical = emit_categorical(rbind(c(a = 0.7, b = 0.2, c = 0.1), c(0.1, 0.3, 0.6))),
    normal = emit_normal(c(0, 3), c(1, 2)),
    poisson = emit_poisson(c(2, 9), zero_mass = c(0.3, 0.1)),
    binomial = emit_binomial(10, c(0.2, 0.7)),
    negbinomial = emit_negbinomial(3, mu = c(2, 8)),
    gamma = emit_gamma(c(2, 9), 2, zero_mass = c(0.2, 0.05)),
    lognormal = emit_lognormal(c(0, 1), 0.3),
    weibull = emit_weibull(3, c(1, 3)),
    beta = emit_beta(c(2, 6), 3),
    t = emit_t(8, c(0, 4)),
    vonmises = emit_vonmises(c(0, 3), c(2, 4)),
    normal_mixture = emit_normal_mixture(weight, rbind(c(0, 3), c(6, 9)), 1),
    mvnormal = emit_mvnormal(cbind(u = c(0, 3), v = c(5, 1)), rbind(c(1, 0.5), c(0.5, 4))),
    mvnormal_mixture = emit_mvnormal_mixture(weight, array(1:8, c(2, 2, 2)), diag(2)),
    custom = emit_custom(
      list(centre = c(0, 5)),
      function(y, par) dlogis(y, par$centre, log = TRUE),
      draw = function(n, par) rlogis(n, par$centre),
      cdf = function(y, par) plogis(y, par$centre)
    ),
    several = list(n = emit_poisson(c(1, 5)), s = emit_categorical(cbind(p = 1:2, q = 2:1) / 3))
  )
}
