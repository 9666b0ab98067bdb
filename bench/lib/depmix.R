# Models for depmixS4, whose functions run in the peers' R alone.

depmix_family <- function(family) {
  switch(family,
    categorical = depmixS4::multinomial("identity"),
    normal = stats::gaussian(),
    poisson = stats::poisson()
  )
}

# A model at the job's parameters. Covariates on the transitions start with no effect.
depmix_model <- function(job, data, transition = ~1) {
  emission <- job$emission
  slopes <- matrix(0, job$n_states, job$n_states * length(all.vars(transition)))
  depmixS4::depmix(
    y ~ 1, data,
    nstates = job$n_states, family = depmix_family(job$family), transition = transition,
    ntimes = job$lengths, instart = job$initial, trstart = c(t(cbind(job$transition, slopes))),
    respstart = c(switch(job$family,
      categorical = t(emission$prob),
      normal = rbind(emission$mean, emission$sd),
      poisson = log(emission$lambda)
    ))
  )
}

depmix_fit <- function(model, ...) {
  depmixS4::fit(model, emcontrol = depmixS4::em.control(...), verbose = FALSE)
}
