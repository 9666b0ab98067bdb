# A variable's fitted distribution over the given rows, jointly with the state.
#
# `between(edges)` and `symbols()` give a row for each interval or symbol and a column for each
# state. Over all values, a state's column sums to its entry in `shares`.

variable_law <- function(variable, spec, rows, posterior) {
  k <- variable$response
  emission <- emissions_of(spec$model)[[k]]
  shares <- unname(colMeans(posterior))
  weighted <- function(by_state) by_state * rep(shares, each = nrow(by_state))
  if (emission$family == "custom") {
    examples <- spec$emissions[[k]]$values[match(seq_along(variable$symbols), variable$values)]
    return(list(
      is_custom = TRUE,
      between = function(edges) weighted(custom_masses(emission, edges)),
      symbols = function() weighted(exp(custom_by_state(emission, "log_density", examples)))
    ))
  }
  varies <- !is.null(spec$emissions[[k]][["design"]] %||% spec$emissions[[k]][["sizes"]])
  each_state <- function(f) {
    columns <- lapply(seq_len(spec$n), function(state) {
      f(state, if (varies) rows[typical_rows(posterior[, state])] else rows[1])
    })
    weighted(do.call(cbind, columns))
  }
  list(
    is_custom = FALSE,
    shares = shares,
    between = function(edges) {
      each_state(function(state, rows) pmax(diff(mean_cdf(variable, spec, state, rows, edges)), 0))
    },
    symbols = function() {
      each_state(function(state, rows) {
        colMeans(mixture_means(spec, k, rows, certain_states(rep(state, length(rows)), spec$n)))
      })
    }
  )
}

# A systematic sample of positions in proportion to `weights`, which draws no random numbers.
typical_rows <- function(weights) {
  reached <- cumsum(weights)
  marks <- (seq_len(most_averaged_rows) - 0.5) / most_averaged_rows * reached[length(reached)]
  pmin(findInterval(marks, reached) + 1, length(weights))
}

# One state's distribution function at `points`, averaged over `rows`.
mean_cdf <- function(variable, spec, state, rows, points) {
  weights <- certain_states(rep(state, length(rows)), spec$n)
  below <- mixture_of(spec, variable$response, rows, weights, "cdf", as.double(points))
  matrix(colMeans(below), ncol = length(points))[variable$column, ]
}

# A custom family need have no distribution function, so its density is read within each interval.
custom_masses <- function(emission, edges) {
  width <- edges[2] - edges[1]
  reads <- if (emission$discrete) min(width, 100) else 1
  points <- c(outer((seq_len(reads) - 0.5) * width / reads, edges[-length(edges)], `+`))
  density <- exp(custom_by_state(
    emission,
    "log_density",
    if (emission$discrete) round(points) else points
  ))
  unname(rowsum(density, rep(seq_along(edges[-1]), each = reads))) * width / reads
}
