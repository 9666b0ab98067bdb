# The ways in which constrained parameters may move.

# The directions in which the parameters may move while the `held` ones stay: for each, the
# positions that change (`index`) and by how much (`by`). Their number is the degrees of freedom.
free_directions <- function(table, ties, held) {
  set <- seq_len(nrow(table))
  for (tie in ties) {
    set[tie] <- tie[1]
  }
  free <- which(!set %in% set[held])
  members <- unname(split(free, set[free]))
  row <- table$row[vapply(members, `[`, 1L, 1)]
  tied_rows <- table$row[unlist(members[lengths(members) > 1])]
  is_coupled <- !is.na(row) & row %in% tied_rows

  index <- members[is.na(row)]
  by <- lapply(index, function(positions) rep(1, length(positions)))
  # Within a row, each probability moves against the largest.
  alone <- as.integer(unlist(members[!is.na(row) & !is_coupled]))
  alone <- alone[order(table$row[alone], -table$value[alone])]
  largest <- alone[match(table$row[alone], table$row[alone])]
  pairs <- Map(c, alone[alone != largest], largest[alone != largest])
  coupled <- coupled_directions(table, members[is_coupled])
  list(
    index = c(index, pairs, coupled$index),
    by = c(by, rep(list(c(1, -1)), length(pairs)), coupled$by)
  )
}

# Where ties join rows, the directions are the null space of the rows' sums.
coupled_directions <- function(table, members) {
  if (length(members) == 0) {
    return(list())
  }
  positions <- unlist(members)
  unknown <- rep(seq_along(members), lengths(members))
  sums <- qr(unclass(table(unknown, table$row[positions])) + 0)
  basis <- qr.Q(sums, complete = TRUE)[, -seq_len(sums$rank), drop = FALSE]
  by <- lapply(seq_len(ncol(basis)), function(k) zapsmall(basis[unknown, k], 13))
  list(
    index = lapply(by, function(by) positions[by != 0]),
    by = lapply(by, function(by) by[by != 0])
  )
}

# Parameters that the fit did not estimate.
held_parameters <- function(fit, table) {
  is_frozen <- vapply(
    emissions_of(fit),
    function(e) e$family == "custom" && is.null(e[["fit"]]),
    TRUE
  )
  unique(c(
    fit$constraints$fixed,
    fit$constraints$structural,
    which(table$owner %in% which(is_frozen))
  ))
}
