# A row for each parameter: its name as in coef(), the shorter names that select it, and its range.

block_table <- function(block, number, prefix, states) {
  index <- block$index()
  size <- length(block$values)
  term <- rep(block$terms %||% "", each = length(index$state), length.out = size)
  suffix <- ifelse(term == "", "", paste0(":", term))
  cell <- function(first, to = states[index$to]) {
    parts <- list(first, to, index$label)
    rep_len(paste0("[", do.call(paste, c(parts[lengths(parts) > 0], sep = ",")), "]"), size)
  }
  stem <- paste0(prefix, block$name)
  link <- rep_len(block$link, size)
  state <- rep_len(index$state, size)
  filled <- function(x) rep_len(x, size)
  list(
    name = filled(paste0(stem, cell(states[index$state]), suffix)),
    by_number = filled(paste0(stem, cell(index$state, index$to), suffix)),
    any_state = filled(paste0(stem, cell(rep("", length(index$state))), suffix)),
    stem = filled(stem),
    field = filled(block$name),
    term = term,
    state = state,
    owner = filled(block$owner),
    link = link,
    value = as.vector(block$values),
    # Probabilities with the same `row` sum to one.
    row = ifelse(
      link == "simplex",
      number + (block$name != "initial") * state / (length(states) + 1),
      NA
    )
  )
}

parameter_table <- function(model, blocks = model_blocks(model)) {
  responses <- responses_of(model)
  prefixes <- c("", if (length(responses) > 1) paste0(response_names(model), ".") else "")
  tables <- lapply(seq_along(blocks), function(k) {
    block_table(blocks[[k]], k, prefixes[blocks[[k]]$owner + 1], model$states)
  })
  table <- list2DF(do.call(Map, c(list(c), tables)))
  sources <- lapply(unname(designs_of(model)), function(design) {
    if (length(design$sources) > 0) stats::setNames(design$sources, design$columns)
  })
  table$source <- unname(c(character(), unlist(sources))[table$term])
  table
}

# The rows that `selector` names: one parameter, a block such as "sd", or a term such as "x".
select_parameters <- function(table, selector, arg) {
  if (!is_readable(selector)) {
    abort("argument", code(arg), " has text that cannot be read: ", quoted(selector), ".")
  }
  single <- single_parameter(table, selector)
  if (length(single) > 0) {
    return(single)
  }
  all_terms <- startsWith(table$name, paste0(selector, ":")) & endsWith(selector, "]")
  of_blocks <- function(term) {
    list(term, paste0(table$stem, ":", term), paste0(table$field, ":", term))
  }
  groups <- c(list(table$stem, table$field), of_blocks(table$term), of_blocks(table$source))
  found <- which(Reduce(`|`, lapply(groups, `%in%`, selector), all_terms) & nzchar(selector))
  if (length(found) == 0) {
    abort(
      "argument",
      sprintf("`%s` names %s, which is not a parameter.", arg, quoted(selector)),
      hint = c(
        suggestion(selector, c(table$name, unique(table$stem))),
        paste0(
          "The blocks are ",
          listed(quoted(unique(table$stem))),
          ", and `coef()` names each entry."
        )
      )
    )
  }
  found
}

# The row that `selector` names in full, by state names or else by state numbers, if there is one.
single_parameter <- function(table, selector) {
  spellings <- c(selector, gsub(", ", ",", selector, fixed = TRUE))
  by_name <- which(table$name %in% spellings)
  if (length(by_name) > 0) by_name else which(table$by_number %in% spellings)
}

is_probability <- function(link) {
  link %in% c("simplex", "logit")
}

is_slope <- function(link, term) {
  link == "coefficient" & term != "(Intercept)"
}
