# The tables of a race.

geometric_mean <- function(x) exp(mean(log(x)))

# One row per cell. `ratio` is the fastest peer's time over hmmkit's.
race_table <- function(race) {
  peer <- fastest(race$cells, race$peers)
  seconds <- function(engine) fastest(race$cells, race$ours[race$ours$engine == engine, ])$seconds
  table <- data.frame(
    shape = race$cells$shape, operation = unname(operations[race$cells$operation]),
    fastest_peer = peer$engine, peer_ms = 1e3 * peer$seconds,
    hmmkit_ms = 1e3 * seconds("hmmkit"), ratio = peer$seconds / seconds("hmmkit")
  )
  for (variant in setdiff(race$ours$engine, "hmmkit")) {
    table[[paste0(variant, "_ratio")]] <- peer$seconds / seconds(variant)
  }
  is_optional <- race$peers$engine %in% optional_peers
  if (any(is_optional)) {
    installed <- fastest(race$cells, race$peers[!is_optional, ])
    table$five_peers_ratio <- installed$seconds / seconds("hmmkit")
  }
  table
}

ratio_summary <- function(table) {
  ratios <- table[grep("ratio$", names(table))]
  by_operation <- lapply(operations, function(operation) {
    vapply(ratios[table$operation == operation, , drop = FALSE], geometric_mean, numeric(1))
  })
  data.frame(
    setting = sub("_ratio", "", sub("^ratio", "default", names(ratios))),
    geometric_mean = vapply(ratios, geometric_mean, numeric(1)),
    worst = vapply(ratios, min, numeric(1)),
    stats::setNames(by_operation, operations),
    check.names = FALSE
  )
}

engine_summary <- function(times) {
  bind_rows(lapply(split(times, factor(times$engine, unique(times$engine))), function(rows) {
    data.frame(
      engine = rows$engine[1], version = rows$version[1], finished = sum(rows$status == "ok"),
      stopped_when_behind = sum(rows$status == "behind"),
      not_offered = sum(rows$status == "not offered"), agreed = sum(rows$agrees, na.rm = TRUE),
      largest_gap = max(0, rows$gap, na.rm = TRUE)
    )
  }))
}

# Returns whether hmmkit ran in every cell and every answer agreed. A peer's failure is only listed.
report_race <- function(name, title, race, table = race_table(race), notes = NULL) {
  times <- cbind(shape = race$cells$shape[match(race$times$job, race$cells$job)], race$times)
  write_csv(times, paste0(name, "-engines"))
  differs <- times$agrees %in% FALSE
  trouble <- differs | !times$status %in% c("ok", "behind", "not offered")
  write_report(name, title, table, c(
    paste0("Seed ", race$seed, ". A ratio is the fastest peer's time divided by hmmkit's."), notes
  ), list(
    "Ratios" = ratio_summary(table),
    "Worst cells" = utils::head(table[order(table$ratio, na.last = FALSE), ], 8),
    "All cells" = table,
    "Engines" = engine_summary(times),
    "Failures and differing answers" = times[
      trouble, c("shape", "operation", "engine", "status", "gap")
    ]
  ))
  # dynamax floors small probabilities, which shows in EM on sticky chains.
  cell <- paste(times$job, times$operation)
  confirmed <- cell %in% cell[times$engine == "hmmlearn" & times$agrees %in% TRUE]
  !any(differs & !(times$engine == "dynamax" & confirmed)) && all(race$ours$status == "ok")
}
