# The data coloured by the Viterbi path, above the smoothed state probabilities.

most_joined_rows <- 2000

# A longer series is cut into cells about as fine as a screen shows.
series_cells <- c(time = 500, value = 100)

plot_series <- function(spec) {
  states <- spec$model$states
  variables <- plotted_variables(spec)
  panels <- panel_factor(c(vapply(variables, `[[`, "", "name"), "P(state)"))
  clock <- series_clock(spec$obs)
  rows <- spec$obs$rows
  is_long <- rows > most_joined_rows
  stretch <- if (is_long) ceiling(seq_len(rows) * series_cells[["time"]] / rows) else seq_len(rows)

  path <- as.integer(decoded_states(spec, "viterbi"))
  points <- lapply(variables, series_points, path, if (is_long) stretch, spec, clock)
  points <- stack_frames(points, panels[seq_along(variables)])
  sizes <- tabulate(stretch)
  posterior <- rowsum(state_probabilities(spec), stretch) / sizes
  outline <- stacked_states(unname(posterior), clock$at(cumsum(c(0, sizes)) + 0.5), states)
  outline$panel <- panels[length(panels)]

  new_plot(points) +
    stacked_states_layer(outline) +
    (if (!is_long) series_lines(points)) +
    series_marks(points, size = if (rows > 500) 0.6 else 1.4) +
    series_axis(spec$obs, clock) +
    state_scale(states, c("colour", "fill")) +
    panel_rows(y = c(lapply(variables, variable_axis_of), list(probability_axis))) +
    ggplot2::labs(
      y = NULL,
      caption = if (is_long) {
        paste("Probabilities are means over about", big(round(mean(sizes))), "rows each.")
      }
    )
}

# The `title` of the time axis, and the time `at` each row.
series_clock <- function(obs) {
  span <- attr(obs$data, "tsp")
  if (length(obs$lengths) > 1) {
    list(title = "Row, with the sequences end to end", at = identity)
  } else if (is.null(span)) {
    list(title = "Time", at = identity)
  } else {
    list(title = "Time", at = function(row) span[1] + (row - 1) / span[3], is_calendar = TRUE)
  }
}

series_points <- function(variable, path, stretch, spec, clock) {
  values <- variable$values
  rows <- which(is.finite(values))
  if (length(rows) == 0) {
    return(NULL)
  }
  if (!is.null(stretch)) {
    is_kept <- first_in_cell(values[rows], stretch[rows])
    if (is.null(variable$symbols)) {
      is_kept[group_extremes(values[rows], stretch[rows] * spec$n + path[rows])] <- TRUE
    }
    rows <- rows[is_kept]
  }
  # A line stops at a gap and at the end of a sequence, and never joins symbols or angles.
  family <- emissions_of(spec$model)[[variable$response]]$family
  is_apart <- !is.null(variable$symbols) || family == "vonmises"
  data.frame(
    time = clock$at(rows),
    value = values[rows],
    state = as_states(path[rows], spec$model$states),
    is_symbol = !is.null(variable$symbols),
    run = cumsum(is_apart | c(TRUE, diff(rows) > 1) | rows %in% first_rows(spec$obs))
  )
}

first_in_cell <- function(values, stretch) {
  span <- range(values)
  height <- round((values - span[1]) / max(diff(span), 1e-300) * (series_cells[["value"]] - 1))
  !duplicated(stretch * series_cells[["value"]] + height)
}

# The positions of each group's least and greatest values.
group_extremes <- function(values, group) {
  ranked <- order(group, values)
  ends <- which(diff(group[ranked]) != 0)
  ranked[c(1, ends, ends + 1, length(ranked))]
}

# A dot for each number, and a stroke for each symbol.
series_marks <- function(points, size) {
  if (is.null(points)) {
    return(NULL)
  }
  dots <- mapping(x = "time", y = "value", colour = "state")
  strokes <- ggplot2::aes(
    .data$time,
    ymin = .data$value - 0.35,
    ymax = .data$value + 0.35,
    colour = .data$state
  )
  is_symbol <- points$is_symbol
  list(
    layer_of(
      ggplot2::geom_point,
      points[!is_symbol, ],
      dots,
      size = size,
      shape = 16,
      show.legend = FALSE
    ),
    layer_of(
      ggplot2::geom_linerange,
      points[is_symbol, ],
      strokes,
      linewidth = size / 2,
      show.legend = FALSE
    )
  )
}

series_lines <- function(points) {
  if (is.null(points)) {
    return(NULL)
  }
  key <- points$run * nlevels(points$panel) + as.integer(points$panel)
  layer_of(
    ggplot2::geom_line,
    points[key %in% key[duplicated(key)], ],
    mapping(x = "time", y = "value", group = "run"),
    colour = "grey75",
    linewidth = 0.3
  )
}

# Sequences are ruled off, and named above the plot, as far as there is room.
series_axis <- function(obs, clock) {
  filled <- obs$lengths > 0
  first <- first_rows(obs)[filled]
  names <- if (length(first) %in% 2:12) {
    ggplot2::dup_axis(
      name = "Sequence",
      breaks = first + (obs$lengths[filled] - 1) / 2,
      labels = as.character(sequence_labels(obs))[filled]
    )
  }
  list(
    if (length(first) %in% 2:60) {
      ggplot2::geom_vline(xintercept = first[-1] - 0.5, colour = "grey20", linewidth = 0.3)
    },
    ggplot2::scale_x_continuous(
      clock$title,
      breaks = if (is.null(clock$is_calendar)) whole_breaks else ggplot2::waiver(),
      labels = if (is.null(clock$is_calendar)) big else ggplot2::waiver(),
      expand = ggplot2::expansion(0.01),
      sec.axis = names %||% ggplot2::waiver()
    )
  )
}
