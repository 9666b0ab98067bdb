# Predictions over the range of each covariate, with the others held at typical values.

effect_grid_size <- 60

plot_effects <- function(model, obs, effect, covariates, level) {
  effect <- check_effect(model, effect)
  data <- as_data_frame(obs$data)
  designs <- effect_designs(model, effect)
  covariates <- check_varied(covariates, designs, data, effect, obs)
  held <- as_frame(lapply(data[intersect(covariate_names(model), names(data))], typical_value), 1)
  grids <- lapply(covariates, function(name) covariate_grid(data[[name]], name, designs))
  effects <- predicted_effects(model, held, covariates, grids, effect, level)
  curves <- effects[!effects$is_level, ]
  points <- effects[effects$is_level, ]
  estimate <- mapping(x = "x", y = "estimate", colour = "state")
  bounded <- function(...) mapping(x = "x", ymin = "lower", ymax = "upper", ...)
  intervals <- function(frame) frame[is.finite(frame$lower + frame$upper), ]
  apart <- ggplot2::position_dodge(0.4)

  new_plot(effects) +
    layer_of(
      ggplot2::geom_ribbon,
      intervals(curves),
      bounded(fill = "state"),
      alpha = 0.2,
      show.legend = FALSE
    ) +
    layer_of(ggplot2::geom_line, curves, estimate, linewidth = 0.8) +
    layer_of(
      ggplot2::geom_linerange,
      points,
      bounded(colour = "state"),
      position = apart,
      na.rm = TRUE
    ) +
    layer_of(ggplot2::geom_point, points, estimate, position = apart, size = 2) +
    state_scale(
      model$states,
      c("colour", "fill"),
      if (effect == "transition") "To state" else "State"
    ) +
    panel_rows(
      "covariate",
      x = lapply(grids, `[[`, "axis"),
      y = if (effect != "mean") rep(list(probability_axis), nlevels(effects$panel))
    ) +
    ggplot2::labs(
      x = NULL,
      y = if (effect == "transition") "Transition probability",
      caption = effects_caption(effects, designs, level)
    )
}

effects_caption <- function(effects, designs, level) {
  caption(
    if (!all(is.na(effects$lower))) paste0("With ", 100 * level, "% confidence intervals."),
    if (length(design_variables(designs)) > 1) {
      "Other covariates are at their median or commonest level."
    }
  )
}

effect_designs <- function(model, effect) {
  if (effect == "mean") {
    return(lapply(model[["responses"]], `[[`, "design"))
  }
  list(model$covariates[[if (effect == "initial") "initial" else "transition"]]$design)
}

design_variables <- function(designs) {
  unique(unlist(lapply(designs, `[[`, "variables")))
}

check_effect <- function(model, effect) {
  effects <- c("transition", "stationary", "mean", "initial")
  varying <- Filter(function(one) length(design_variables(effect_designs(model, one))) > 0, effects)
  if (length(varying) == 0) {
    abort("model", "This model has no covariates, so it has no effects to draw.")
  }
  effect <- check_choice(effect %||% varying[1], effects, "effect")
  if (!effect %in% varying) {
    hint <- paste0("Use `effect = ", quoted(varying[1]), "`.")
    abort("argument", "No covariate acts on ", quoted(effect), " in this model.", hint = hint)
  }
  effect
}

check_varied <- function(covariates, designs, data, effect, obs) {
  known <- design_variables(designs)
  covariate_frame(known, obs, function() logical(obs$rows))
  known <- Filter(function(name) !is.matrix(data[[name]]) || ncol(data[[name]]) == 1, known)
  if (length(known) == 0) {
    abort(
      "model",
      "The covariates are matrices, which have no one axis.",
      hint = "Use `predict()`."
    )
  }
  if (length(covariates) == 0) {
    return(known)
  }
  unique(vapply(
    covariates,
    function(name) check_choice(name, known, "covariates"),
    "",
    USE.NAMES = FALSE
  ))
}

# Always a value that the data hold, so that any term of a formula can be computed from it.
typical_value <- function(x) {
  rows <- which(!is_missing_value(x))
  if (is.matrix(x)) {
    return(take(x, rows[order(x[rows, 1])[ceiling(length(rows) / 2)]]))
  }
  x <- x[rows]
  if (is_text(x) || is.logical(x)) {
    return(x[which.max(tabulate(match(x, x)))])
  }
  sort(x)[ceiling(length(x) / 2)]
}

# The `values` to predict at, their places `x` on the `axis`, and whether they are separate levels.
covariate_grid <- function(x, name, designs) {
  values <- sort(unique(x[!is_missing_value(x)]))
  factors <- unlist(lapply(designs, function(design) names(design$levels)))
  # Only the observed values are sure to have a level in a term such as `factor(x)` or `cut(x, 3)`.
  is_in_factor <- name %in% unlist(lapply(factors, variables_in_term))
  is_level <- is_text(x) || length(values) <= if (is_in_factor) most_axis_labels else 2
  if (is_level) {
    axis <- symbol_axis(as.character(values))
    return(list(values = values, x = seq_along(values), axis = axis, is_level = TRUE))
  }
  values <- if (is_in_factor) {
    evenly_spaced(values, effect_grid_size)
  } else {
    seq(values[1], values[length(values)], length.out = effect_grid_size)
  }
  dates <- if (inherits(values, c("Date", "POSIXct"))) pretty(values, 3)
  axis <- if (!is.null(dates)) list(breaks = as.double(dates), labels = format(dates))
  list(values = values, x = as.double(values), axis = axis, is_level = FALSE)
}

# A model frame names a bare variable without its backticks, so that may not parse.
variables_in_term <- function(term) {
  tryCatch(all.vars(str2lang(term)), error = function(error) term)
}

# One call serves all covariates, since each call works out the covariance of the estimates.
predicted_effects <- function(model, held, covariates, grids, effect, level) {
  sizes <- vapply(grids, function(grid) length(grid$x), 1L)
  owner <- rep(seq_along(grids), sizes)
  newdata <- take(held, rep(1, length(owner)))
  for (k in seq_along(grids)) {
    newdata[[covariates[k]]][owner == k] <- grids[[k]]$values
  }
  predicted <- predict(model, newdata, type = effect, level = level)
  row <- predicted[["row"]]
  titles <- switch(
    effect,
    transition = paste("From state", predicted[["from"]]),
    stationary = "Stationary probability",
    initial = "Initial probability",
    mean = effect_titles(model)[predicted[["response"]]]
  )
  has_intervals <- names(predicted)[ncol(predicted)] == "upper"
  effects <- data.frame(
    covariate = factor(covariates, covariates)[owner[row]],
    x = unlist(lapply(grids, `[[`, "x"))[row],
    is_level = vapply(grids, `[[`, TRUE, "is_level")[owner[row]],
    panel = factor(unname(titles), unique(titles)),
    state = predicted[[if (effect == "transition") "to" else "state"]],
    estimate = predicted[["estimate"]],
    lower = if (has_intervals) predicted[["lower"]] else NA_real_,
    upper = if (has_intervals) predicted[["upper"]] else NA_real_
  )
  effects[!is.na(effects$panel), ]
}

# The title of each mean that has covariates, by its name in predict().
effect_titles <- function(model) {
  has_covariates <- vapply(model$responses, function(one) length(one$design$variables) > 0, TRUE)
  unlist(lapply(which(has_covariates), function(k) {
    names <- mean_columns(model, k)
    is_symbol <- emissions_of(model)[[k]]$family == "categorical"
    stats::setNames(if (is_symbol) paste0("P(", names, ")") else paste("Mean", names), names)
  }))
}
