#' Plot a forecast
#'
#' Each numeric variable has its recent values, then its forecast mean in a fan with a shade for
#' each `level` of the forecast. Symbols are shaded by their probability. The state probabilities
#' are below.
#'
#' @param x,object A result of [hmm_forecast()].
#' @param id The ids of the sequences to draw. The default is the first four.
#' @param history How many past values to show. A forecast keeps up to 200. The default is three
#'   times the number of steps ahead, and at least 15.
#' @inheritParams plot.hmmkit_model
#' @return A ggplot object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' set.seed(1)
#' fit <- hmm_fit(as.vector(discoveries), n_states = 2, family = "poisson")
#' plot(hmm_forecast(fit, h = 10, level = c(0.95, 0.8, 0.5)))
#' @export
plot.hmmkit_forecast <- function(x, id = NULL, history = NULL, ...) {
  check_no_dots(...)
  check_ggplot2()
  reading("forecast", plot_forecast(x, id, history))
}

plot_forecast <- function(x, id, history) {
  states <- if (is.list(x$states)) x$states else list(x$states)
  ids <- as.character(names(states) %||% seq_along(states))
  chosen <- check_sequences(id, ids)
  h <- nrow(states[[1]])
  history <- check_count(history %||% max(3 * h, 15), "history", least = 0)
  variables <- forecast_variables(x, h, ids)
  panels <- panel_factor(c(names(variables), "P(state)"))
  sequences <- panel_factor(ids[chosen])

  # Stacks what `part()` gives for each variable of each chosen sequence.
  gathered <- function(part) {
    stack_frames(lapply(seq_along(chosen), function(k) {
      frame <- stack_frames(lapply(variables, part, chosen[k]), panels[-length(panels)])
      if (!is.null(frame)) cbind(frame, sequence = sequences[k])
    }))
  }
  outline <- stack_frames(lapply(seq_along(chosen), function(k) {
    outline <- stacked_states(unname(states[[chosen[k]]]), 0:h + 0.5, colnames(states[[1]]))
    cbind(outline, panel = panels[length(panels)], sequence = sequences[k])
  }))
  means <- gathered(forecast_means)
  past <- gathered(function(variable, sequence) forecast_past(variable, sequence, history))
  fan <- gathered(function(variable, sequence) forecast_fan(variable, sequence, attr(x, "level")))

  new_plot(means) +
    stacked_states_layer(outline) +
    fan_layers(fan, attr(x, "level")) +
    symbol_layers(
      gathered(forecast_chances),
      has_room = is.null(past) && h * length(chosen) <= 12
    ) +
    course_layers(past, colour = "grey40") +
    course_layers(means, colour = "black") +
    state_scale(colnames(states[[1]]), "fill") +
    ggplot2::scale_x_continuous("Steps ahead", breaks = whole_breaks) +
    panel_rows(
      if (is.list(x$states)) "sequence",
      y = c(lapply(unname(variables), variable_axis_of), list(probability_axis))
    ) +
    ggplot2::labs(y = NULL, caption = forecast_caption(fan, attr(x, "level"), chosen, ids))
}

#' @rdname plot.hmmkit_forecast
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_forecast <- function(object, ...) plot(object, ...)

check_sequences <- function(id, ids) {
  if (is.null(id)) {
    return(seq_len(min(length(ids), 4)))
  }
  chosen <- if (is.atomic(id)) match(as.character(id), ids)
  if (length(chosen) == 0 || anyNA(chosen)) {
    hint <- paste0("They are ", listed(quoted(ids)), ".")
    stop_argument("id", "among the ids of the forecast's sequences", id, hint)
  }
  unique(chosen)
}

forecast_caption <- function(fan, level, chosen, ids) {
  caption(
    if (!is.null(fan)) {
      paste0("Black: the mean. Shaded: ", listed(paste0(100 * sort(level), "%")), " intervals.")
    },
    if (length(chosen) < length(ids)) {
      paste(length(chosen), "of", big(length(ids)), "sequences. Choose others with `id`.")
    }
  )
}

# Each variable's `future(sequence)` and `past(sequence)`, and any `symbols`.
forecast_variables <- function(x, h, ids) {
  history <- attr(x, "history")
  tables <- x$response
  if (is.data.frame(tables)) {
    tables <- stats::setNames(list(tables), attr(x, "variables"))
  }
  # Each sequence's history ends at step 0, and an empty sequence has none.
  owner <- which(ids %in% history[[1]])[cumsum(c(TRUE, history[[2]][-nrow(history)] == 0))]
  variable <- function(table, name) {
    columns <- as.list(table)[-seq_len(1 + is.list(x$states))]
    values <- as.list(history)[-(1:2)][[name]]
    is_symbol <- is.null(values) && isTRUE(all.equal(Reduce(`+`, columns), rep(1, nrow(table))))
    list(
      symbols = if (is_symbol) names(columns),
      future = function(sequence) lapply(columns, `[`, (sequence - 1) * h + seq_len(h)),
      past = function(sequence) values[owner == sequence]
    )
  }
  Map(variable, tables, names(tables))
}

forecast_means <- function(variable, sequence) {
  if (is.null(variable$symbols)) {
    value <- variable$future(sequence)$mean
    data.frame(step = seq_along(value), value)
  }
}

forecast_past <- function(variable, sequence, most) {
  value <- utils::tail(variable$past(sequence), most)
  if (length(value) > 0) data.frame(step = seq_along(value) - length(value), value)
}

# Each step's interval is as wide as the step, so that a single step shows too.
forecast_fan <- function(variable, sequence, level) {
  if (!is.null(variable$symbols)) {
    return(NULL)
  }
  bounds <- variable$future(sequence)[-1]
  step <- rep(seq_along(bounds[[1]]), each = 2)
  fan <- stack_frames(lapply(seq_along(level), function(k) {
    data.frame(
      step = step + c(-0.5, 0.5),
      level = level[k],
      lower = bounds[[2 * k - 1]][step],
      upper = bounds[[2 * k]][step]
    )
  }))
  fan[!is.na(fan$lower), ]
}

forecast_chances <- function(variable, sequence) {
  if (!is.null(variable$symbols)) {
    chances <- do.call(cbind, variable$future(sequence))
    data.frame(step = c(row(chances)), symbol = c(col(chances)), probability = c(chances))
  }
}

fan_layers <- function(fan, level) {
  aesthetics <- mapping(x = "step", ymin = "lower", ymax = "upper", group = "level")
  layer_of(
    ggplot2::geom_ribbon,
    fan,
    aesthetics,
    fill = "grey20",
    alpha = 0.25 / sqrt(length(level))
  )
}

symbol_layers <- function(chances, has_room) {
  if (!is.null(chances)) {
    aesthetics <- mapping(x = "step", y = "symbol", alpha = "probability")
    numbers <- ggplot2::aes(.data$step, .data$symbol, label = sprintf("%.2f", .data$probability))
    list(
      layer_of(ggplot2::geom_tile, chances, aesthetics, fill = "black", width = 1, height = 0.9),
      layer_of(
        ggplot2::geom_text,
        if (has_room && max(chances$symbol) <= 8) chances,
        numbers,
        size = 3
      ),
      ggplot2::scale_alpha("Probability", limits = c(0, NA), range = c(0, 0.5))
    )
  }
}

course_layers <- function(values, colour) {
  if (is.null(values)) {
    return(NULL)
  }
  aesthetics <- mapping(x = "step", y = "value")
  # A line needs two points.
  seen <- stats::ave(as.integer(!is.na(values$value)), values$panel, values$sequence, FUN = sum)
  list(
    layer_of(ggplot2::geom_line, values[seen > 1, ], aesthetics, colour = colour, na.rm = TRUE),
    layer_of(ggplot2::geom_point, values, aesthetics, colour = colour, size = 0.9, na.rm = TRUE)
  )
}
