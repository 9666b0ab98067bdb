# Constraints, as positions in the flat parameters: `fixed` ones and their `values`, sets of `ties`,
# and the `structural` zeros of a given start.

block_links <- function(blocks) {
  unlist(lapply(blocks, function(block) rep_len(block$link, length(block$values))))
}

positions_of_blocks <- function(blocks, is_wanted) {
  as.integer(unlist(block_positions(blocks)[vapply(blocks, is_wanted, TRUE)]))
}

fit_constraints <- function(settings, model, blocks, start) {
  parameters <- flatten(blocks)
  constraints <- list(fixed = integer(), values = double(), ties = list(), structural = integer())
  if (!is.null(start)) {
    zeros <- which(parameters == 0)
    same_layout <- identical(start$constraints$count, length(parameters))
    structural <- zeros[block_links(blocks)[zeros] %in% c("simplex", "logit")]
    # A fit's other zeros are estimates.
    constraints$structural <- if (same_layout) {
      intersect(structural, start$constraints$structural)
    } else {
      structural
    }
  }
  constraints$count <- length(parameters)
  if (is.numeric(settings[["initial"]])) {
    constraints$fixed <- seq_along(model$initial)
    constraints$values <- unname(model$initial)
  }
  if (is.null(settings[["fixed"]]) && is.null(settings[["tied"]])) {
    return(constraints)
  }
  table <- parameter_table(model, blocks)
  constraints <- add_fixed(constraints, settings[["fixed"]], table, model, !is.null(start))
  constraints <- add_ties(constraints, settings[["tied"]], table)
  check_fixed_rows(constraints, table)
  constraints
}

# A named list of values, with NULL for "as in the start".
as_fixed_list <- function(fixed, has_start) {
  if (is.character(fixed) && !anyNA(fixed)) {
    if (!has_start) {
      abort(
        "argument",
        "`fixed` gives names alone, but there is no start to take their values from.",
        hint = "Give the values, as in `fixed = c(\"sd[1]\" = 1)`."
      )
    }
    return(stats::setNames(vector("list", length(fixed)), fixed))
  }
  is_valid <- (is.numeric(fixed) || is.list(fixed)) &&
    rlang::is_named(fixed) &&
    all(vapply(fixed, is.numeric, TRUE))
  if (!is.null(fixed) && !is_valid) {
    stop_argument("fixed", "names of parameters, or a named vector or list of their values", fixed)
  }
  as.list(fixed)
}

add_fixed <- function(constraints, fixed, table, model, has_start) {
  fixed <- as_fixed_list(fixed, has_start)
  for (k in seq_along(fixed)) {
    name <- names(fixed)[k]
    if (
      !is.null(model$covariates$transition) && length(forbidden_moves(fixed[k], model$states)) > 0
    ) {
      next
    }
    rows <- select_parameters(table, name, "fixed")
    values <- as.double(fixed[[k]] %||% table$value[rows])
    if (!length(values) %in% c(1, length(rows))) {
      abort(
        "argument",
        "`fixed` has ",
        length(values),
        " values for ",
        quoted(name),
        ", which has ",
        length(rows),
        "."
      )
    }
    values <- rep_len(values, length(rows))
    is_probability <- table$link[rows] %in% c("simplex", "logit")
    bad <- !is.finite(values) |
      values < 0 & table$link[rows] == "log" |
      is_probability & (values < 0 | values > 1)
    if (any(bad)) {
      abort(
        "argument",
        "`fixed` puts ",
        quoted(table$name[rows][bad][1]),
        " out of its range, at ",
        values[bad][1],
        "."
      )
    }
    kept <- !constraints$fixed %in% rows
    constraints$fixed <- c(constraints$fixed[kept], rows)
    constraints$values <- c(constraints$values[kept], values)
  }
  constraints
}

tie_sets <- function(selectors, table) {
  if (!is.character(selectors) || anyNA(selectors)) {
    stop_argument("tied", "names of parameters, or a list of sets of them", selectors)
  }
  rows <- lapply(selectors, select_parameters, table = table, arg = "tied")
  is_single <- vapply(selectors, is_single_parameter, TRUE, table = table)
  if (sum(is_single) == 1) {
    abort(
      "argument",
      "`tied` names only ",
      quoted(selectors[is_single]),
      ", with nothing to tie it to."
    )
  }
  in_blocks <- unique(unlist(rows[!is_single]))
  c(
    list(unique(unlist(rows[is_single]))),
    unname(split(as.integer(in_blocks), table$any_state[in_blocks]))
  )
}

add_ties <- function(constraints, tied, table) {
  sets <- do.call(
    c,
    lapply(if (is.list(tied)) tied else list(tied %||% character()), tie_sets, table)
  )
  # Sets that overlap are one set.
  leader <- seq_len(nrow(table))
  for (set in sets[lengths(sets) > 1]) {
    leader[leader %in% leader[set]] <- min(leader[set])
  }
  sets <- unname(split(seq_along(leader), leader))
  for (set in sets[lengths(sets) > 1]) {
    if (length(unique(table$link[set])) > 1) {
      abort(
        "argument",
        "`tied` joins parameters of different kinds: ",
        listed(quoted(table$name[set])),
        "."
      )
    }
    value <- unique(c(
      constraints$values[constraints$fixed %in% set],
      if (any(set %in% constraints$structural)) 0
    ))
    if (length(value) > 1) {
      abort(
        "argument",
        listed(quoted(table$name[set])),
        " are tied, but fixed at different values."
      )
    }
    free <- if (length(value) == 1) setdiff(set, constraints$fixed)
    constraints$fixed <- c(constraints$fixed, free)
    constraints$values <- c(constraints$values, rep(value, length(free)))
    constraints$ties <- c(constraints$ties, if (length(value) == 0) list(set))
  }
  constraints
}

check_fixed_rows <- function(constraints, table) {
  values <- replace(rep(NA, nrow(table)), constraints$structural, 0)
  values[constraints$fixed] <- constraints$values
  for (row in stats::na.omit(unique(table$row[constraints$fixed]))) {
    own <- which(table$row == row)
    total <- sum(values[own], na.rm = TRUE)
    if (total > 1 + exact_row_sum || !anyNA(values[own]) && total < 1 - exact_row_sum) {
      abort(
        "argument",
        "`fixed` makes ",
        listed(quoted(table$name[own])),
        " sum to ",
        quoted(total),
        ", not 1."
      )
    }
  }
}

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
