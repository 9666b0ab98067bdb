# Refuses responses from which nothing can be estimated.

stop_unobserved <- function(label) {
  abort("data", label, " has no observed values, so there is nothing to fit.")
}

check_responses_observed <- function(spec) {
  for (k in seq_along(emissions_of(spec$model))) {
    own <- response_part(spec$emissions[[k]])
    label <- response_label(responses_of(spec$model)[[k]], spec$obs)
    is_quick <- is.null(own$design) && !is.null(own$summary)
    is_empty <- if (is_quick) all(own$summary["missing", ] == spec$obs$rows) else !any_observed(own)
    if (is_empty) {
      stop_unobserved(label)
    }
    if (isTRUE(own$lost > 0)) {
      inform(
        sprintf("%s of %s follow a missing value, ", counted(own$lost, "row"), label),
        "so their lags are unknown and they count as missing."
      )
    }
    if (own$family == "mvnormal") {
      check_variables(own, emission_labels(emissions_of(spec$model)[[k]]), label)
    }
  }
}

# The first rows nearly always settle it.
any_observed <- function(spec) {
  first <- first_piece(spec[["y"]])
  head <- replace(spec, "y", list(take(first, seq_len(min(NROW(first), 64)))))
  any(observed_rows(head)) || any(observed_rows(spec))
}

check_variables <- function(spec, names, label) {
  y <- as.matrix(whole(spec$y))
  for (column in which(spec$summary["missing", ] == nrow(y))) {
    stop_unobserved(paste(name_columns(column, names), "of", label))
  }
  if (!spec$diagonal) {
    check_independent(y, names, label)
  }
}

name_columns <- function(columns, names) {
  if (is.null(names)) paste("column", columns) else code(names[columns])
}

check_independent <- function(y, names, label) {
  # NULL if too few of the rows are complete to tell.
  dependent <- function(rows) {
    rows <- y[seq_len(min(nrow(y), rows)), , drop = FALSE]
    rows <- if (anyNA(rows)) rows[stats::complete.cases(rows), , drop = FALSE] else rows
    if (nrow(rows) > ncol(y)) dependent_columns(rows - rep(colMeans(rows), each = nrow(rows)))
  }
  # The first rows nearly always show that the columns are independent.
  if (ncol(y) == 1 || identical(dependent(20 + 3 * ncol(y)), integer())) {
    return(invisible())
  }
  found <- dependent(nrow(y))
  if (length(found) > 0) {
    abort(
      "data",
      sprintf("%s of %s", listed(name_columns(found, names)), label),
      if (length(found) == 1) " is constant" else " are collinear",
      ", so no covariance matrix fits them.",
      hint = "Drop a column, or use `hmm_family(\"mvnormal\", covariance = \"diagonal\")`."
    )
  }
}

# The columns in one linear dependence among those of `x`, if there is any.
dependent_columns <- function(x) {
  products <- crossprod(x)
  sizes <- sqrt(diag(products))
  if (any(sizes == 0)) {
    return(which(sizes == 0)[1])
  }
  correlations <- products / tcrossprod(sizes)
  # The least eigenvalue is at least the determinant over e, which is much quicker to find.
  if (det(correlations) > 1e-9) {
    return(integer())
  }
  spectrum <- eigen(correlations, symmetric = TRUE)
  if (spectrum$values[ncol(x)] < 1e-13) {
    which(abs(spectrum$vectors[, ncol(x)]) > 1e-6)
  } else {
    integer()
  }
}
