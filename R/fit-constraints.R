# Constraints, as positions in the flat parameters: `fixed` ones and their `values`, sets of `ties`,
# and the `structural` zeros of a given start.

block_links <- function(blocks) {
  unlist(lapply(blocks, function(block) rep_len(block$link, length(block$values))))
}

positions_of_blocks <- function(blocks, is_wanted) {
  as.integer(unlist(block_positions(blocks)[vapply(blocks, is_wanted, TRUE)]))
}

zero_probabilities <- function(parameters, blocks) {
  zeros <- which(parameters == 0)
  if (length(zeros) == 0) zeros else zeros[is_probability(block_links(blocks)[zeros])]
}

fit_constraints <- function(settings, spec, blocks, start) {
  model <- spec$model
  parameters <- spec$parameters
  constraints <- list(fixed = integer(), values = double(), ties = list(), structural = integer())
  if (!is.null(start)) {
    structural <- zero_probabilities(parameters, blocks)
    same_layout <- identical(start$constraints$count, length(parameters)) &&
      identical(start$stationary, model$stationary)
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
    is_forbidden <- length(forbidden_moves(fixed[k], model$states)) > 0
    if (is_forbidden && !is.null(model$covariates$transition)) {
      next
    }
    rows <- select_parameters(table, names(fixed)[k], "fixed")
    values <- check_fixed_values(fixed[[k]] %||% table$value[rows], names(fixed)[k], table[rows, ])
    kept <- !constraints$fixed %in% rows
    constraints$fixed <- c(constraints$fixed[kept], rows)
    constraints$values <- c(constraints$values[kept], values)
  }
  constraints
}

check_fixed_values <- function(values, name, table) {
  if (!length(values) %in% c(1, nrow(table))) {
    abort(
      "argument",
      sprintf("`fixed` has %s values for %s, ", length(values), quoted(name)),
      sprintf("which has %s.", nrow(table))
    )
  }
  values <- rep_len(as.double(values), nrow(table))
  is_bad <- !is.finite(values) |
    table$link == "log" & (values < 0 | values == 0 & !table$field %in% may_be_zero) |
    is_probability(table$link) & (values < 0 | values > 1)
  for (k in which(is_bad)) {
    abort(
      "argument",
      sprintf("`fixed` puts %s out of its range, at %s.", quoted(table$name[k]), values[k])
    )
  }
  values
}

tie_sets <- function(selectors, table) {
  if (!is.character(selectors) || anyNA(selectors)) {
    stop_argument("tied", "names of parameters, or a list of sets of them", selectors)
  }
  rows <- lapply(selectors, select_parameters, table = table, arg = "tied")
  is_single <- lengths(lapply(selectors, single_parameter, table = table)) > 0
  if (sum(is_single) == 1) {
    abort(
      "argument",
      sprintf("`tied` names only %s, with nothing to tie it to.", quoted(selectors[is_single]))
    )
  }
  for (k in which(!is_single)) {
    check_ties_something(table[rows[[k]], ], selectors[k], max(table$state))
  }
  in_blocks <- unique(unlist(rows[!is_single]))
  c(
    list(unique(unlist(rows[is_single]))),
    unname(split(as.integer(in_blocks), table$any_state[in_blocks]))
  )
}

# With two states, each move that has coefficients leads to a state of its own.
check_ties_something <- function(table, selector, n_states) {
  if (n_states > 1 && all(table$owner == 0 & table$term != "") && !anyDuplicated(table$any_state)) {
    abort(
      "argument",
      sprintf("`tied` names %s, which ties nothing: ", quoted(selector)),
      "a block or term is tied only among the moves into one state.",
      hint = sprintf(
        "Name the parameters to tie, such as %s.",
        listed(quoted(table$name), most = 2)
      )
    )
  }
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
        sprintf("`tied` joins parameters of different kinds: %s.", listed(quoted(table$name[set])))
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
        sprintf("`fixed` makes %s ", listed(quoted(table$name[own]))),
        sprintf("sum to %s, not 1.", quoted(total))
      )
    }
  }
}

# A value that is NA breaks nothing.
meets_constraints <- function(parameters, constraints) {
  differ <- function(a, b) any(abs(a - b) > 1e-12 * pmax(abs(a), abs(b)), na.rm = TRUE)
  is_broken <- function(tie) differ(parameters[tie], parameters[tie[1]])
  !differ(parameters[constraints$fixed], constraints$values) &&
    !any(parameters[constraints$structural] != 0, na.rm = TRUE) &&
    !any(vapply(constraints$ties, is_broken, TRUE))
}

# The constraints of a fit, which may have been edited by hand.
check_constraints <- function(fit, arg) {
  constraints <- if (is.list(fit[["constraints"]])) fit$constraints
  count <- length(flatten(reading("fit", model_blocks(fit))))
  are_positions <- function(x) is.integer(x) && isTRUE(all(x >= 1 & x <= count))
  ties <- constraints[["ties"]]
  values <- constraints[["values"]]
  is_intact <- all(
    identical(constraints[["count"]], count),
    are_positions(constraints[["fixed"]]),
    are_positions(constraints[["structural"]]),
    is.list(ties) && all(vapply(ties, are_positions, TRUE), lengths(ties) > 1),
    is.numeric(values) && all(is.finite(values), length(values) == length(constraints$fixed))
  )
  if (!is_intact) {
    abort("model", code(arg), " has been damaged: its `constraints` do not match its parameters.")
  }
  fit
}
