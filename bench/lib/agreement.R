# Whether a peer's answer is hmmkit's.

# Loose enough for sums of a million rounded terms, and for dynamax's floors on probabilities.
tolerances <- c(loglik = 1e-9, smooth = 1e-5, decode = 1e-9, em = 1e-5)

# Paths may differ where they tie, so their scores are compared.
path_score <- function(path, job) {
  first <- first_rows(job$lengths)
  later <- seq_along(path)[-first]
  density <- families[[job$family]]$density
  emitted <- vapply(split(seq_along(path), as.integer(path)), function(rows) {
    sum(log(density(take_rows(job$y, rows), job$emission, path[rows[1]])))
  }, numeric(1))
  moved <- job$transition[cbind(path[later - 1], path[later])]
  sum(emitted, log(job$initial[path[first]]), log(moved))
}

# Relative for log-probabilities; absolute for posteriors, and for the transitions that EM reaches.
answer_gap <- function(ours, theirs, operation, job) {
  if (length(ours) != length(theirs)) {
    return(Inf)
  }
  switch(operation,
    loglik = abs(ours / theirs - 1),
    decode = if (identical(ours, theirs)) 0 else
      abs(path_score(ours, job) / path_score(theirs, job) - 1),
    max(abs(ours - theirs))
  )
}

# Adds `gap` and `agrees` to the timings, both NA where there is no pair of answers to compare.
compare_answers <- function(times, jobs, folder) {
  finished <- times$status == "ok"
  cell <- paste(times$job, times$operation)
  compared <- finished & cell %in% cell[finished & times$engine == "hmmkit"]
  times$gap <- NA_real_
  for (row in which(compared)) {
    index <- times$job[row]
    operation <- times$operation[row]
    answer <- function(engine) read_doubles(exchange_file(folder, engine, index, operation))
    times$gap[row] <- answer_gap(
      answer("hmmkit"), answer(times$engine[row]), operation, jobs[[index]]
    )
  }
  times$agrees <- ifelse(compared, !is.na(times$gap) & times$gap <= tolerances[times$operation], NA)
  times
}
