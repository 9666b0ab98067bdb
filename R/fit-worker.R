# What the workers of a cluster run. Each keeps its share under the key of the fit: its number as a
# `worker`, the `spec` of its sequences, and the rows `skipped` before them.

# Rows that a worker sends back, from which levels, designs and starts are learnt.
sample_rows <- 24000

worker_keep <- function(share, key) {
  the[[key]] <- share
  NULL
}

worker_forget <- function(key) {
  rm(list = intersect(key, names(the)), envir = the)
}

# Returns the first rows as sequences, and the rows around each telling row as one more.
worker_load <- function(worker, key, load, count, extras) {
  data <- blaming("data", "The function that loads the data failed.", load(worker, count))
  obs <- as_observations(data, extras[["id"]])
  obs <- with_row_extras(obs, extras[["known_states"]], extras[["weights"]])
  worker_keep(list(worker = worker, skipped = 0, obs = obs), key)
  data <- in_sequence_order(whole(obs$data), obs)
  head <- seq_len(min(obs$rows, ceiling(sample_rows / count)))
  columns <- if (is.data.frame(data)) data[!names(data) %in% extras[["id"]]] else list(data)
  telling <- setdiff(unlist(lapply(columns, telling_rows)), head)
  others <- rows_around(telling, obs$lengths)
  lapply(c(unname(split(head, sequence_at(obs$lengths, head))), others), take, x = data)
}

# With its neighbours in its sequence, a row also tells of the moves.
rows_around <- function(rows, lengths, reach = 5) {
  sequence <- sequence_at(lengths, rows)
  last <- cumsum(lengths)[sequence]
  Map(`:`, pmax(rows - reach, last - lengths[sequence] + 1), pmin(rows + reach, last))
}

# Each level and each column's extremes must be in the sample, wherever they first occur.
telling_rows <- function(x) {
  most_levels <- 5000
  distinct <- if (is.null(dim(x))) checked(engine_distinct(x, most_levels, NULL))
  extremes <- if (is.numeric(x)) (c(which.min(x), which.max(x)) - 1) %% NROW(x) + 1
  c(if (length(distinct) <= most_levels || is_text(x)) distinct, extremes)
}

worker_build <- function(key, model, scalings, options) {
  spec <- make_spec(model, the[[key]]$obs, options$threads, options$unknown)
  the[[key]]$spec <- with_scaled_designs(without_tables(spec), scalings)
  count_observed(spec)
}

worker_expect <- function(key, parameters, hard) {
  share <- the[[key]]
  found <- if (!is.null(share$spec)) {
    engine_expect(replace(share$spec, "parameters", list(parameters)), hard)
  }
  if (identical(found[["kind"]], "impossible")) {
    # Only this worker knows where the rows that it loaded are.
    if (!is.null(share$obs)) {
      checked(found, share$spec)
    }
    found$row <- found$row + share$skipped
  }
  list(worker = share$worker, found = found)
}
