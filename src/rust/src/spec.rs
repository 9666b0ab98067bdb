//! Builds the engine's structure from the list that `R/spec.R` makes.

use std::borrow::Cow;

use extendr_api::prelude::Robj;
use hmmkit_core::chain::{InitialLaw, Logit, Role, TransitionLaw};
use hmmkit_core::control::Control;
use hmmkit_core::data::{Codes, Design, Span};
use hmmkit_core::emission::family::*;
use hmmkit_core::emission::*;
use hmmkit_core::error::{Error, Result};
use hmmkit_core::memory::require_room;
use hmmkit_core::model::{Hmm, Structure};

use crate::call::run;
use crate::value::Value;

fn design(spec: Value<'_>) -> Result<Option<Design<'_>>> {
    let Some(spec) = spec.given() else { return Ok(None) };
    let offset = spec.field("offset").given().map(Value::reals).transpose()?;
    let constant = spec.field("constant").reals()?.to_vec();
    Design::new(spec.field("x").matrix()?, offset, constant, spec.field("lagged").count()?)
        .map(Some)
}

fn logit(spec: Value<'_>, groups: usize) -> Result<Logit<'_>> {
    let role = |code: &i32| [Role::Impossible, Role::Reference, Role::Free][*code as usize];
    let roles = spec.field("roles").integers()?.iter().map(role).collect();
    Logit::new(groups, roles, design(spec.field("design"))?.ok_or(Error::Invalid("design"))?)
}

fn codes(spec: Value<'_>) -> Result<Codes<'_>> {
    let codes: Vec<u32> =
        spec.field("codes").indices()?.into_iter().map(|code| code as u32).collect();
    Codes::new(
        spec.field("y").column()?,
        &spec.field("keys").column()?,
        &codes,
        spec.field("symbols").count()?,
    )
}

pub fn univariate<'a>(family: &str, data: UnivariateData<'a>) -> Result<Box<dyn Emission + 'a>> {
    Ok(match family {
        "normal" => Box::new(Univariate::new(Normal, data)),
        "poisson" => Box::new(Univariate::new(Poisson, data)),
        "binomial" => Box::new(Univariate::new(Binomial, data)),
        "negbinomial" => Box::new(Univariate::new(NegBinomial, data)),
        "gamma" => Box::new(Univariate::new(Gamma { by_mean: data.design.is_some() }, data)),
        "lognormal" => Box::new(Univariate::new(LogNormal, data)),
        "weibull" => Box::new(Univariate::new(Weibull, data)),
        "beta" => Box::new(Univariate::new(Beta, data)),
        "t" => Box::new(Univariate::new(Student, data)),
        "vonmises" => Box::new(Univariate::new(VonMises, data)),
        _ => return Err(Error::Invalid("family")),
    })
}

/// The largest count, if the counts up to it are few enough to be worth a table of densities.
pub fn tabled_count(largest: f64, rows: usize, n_states: usize) -> Option<usize> {
    const MOST_CELLS: f64 = 2e5;
    let limit = f64::min(rows as f64 / 2.0, MOST_CELLS / n_states as f64);
    (0.0..limit).contains(&largest).then_some(largest as usize)
}

fn univariate_data(spec: Value<'_>, n_states: usize) -> Result<UnivariateData<'_>> {
    Ok(UnivariateData {
        n_states,
        response: spec.field("y").column()?,
        design: design(spec.field("design"))?,
        sizes: spec.field("sizes").given().map(Value::column).transpose()?,
        size: spec.field("size").number().unwrap_or(1.0),
        zero_mass: spec.field("zero").is_true(),
        largest_count: match spec.field("largest").reals() {
            Ok(&[largest, rows]) => tabled_count(largest, rows as usize, n_states),
            _ => None,
        },
    })
}

fn emission(spec: Value<'_>, n_states: usize) -> Result<Box<dyn Emission + '_>> {
    let has_design = spec.field("design").given().is_some();
    let columns = |name| spec.field(name).given().map_or(Ok(Vec::new()), Value::columns);
    Ok(match spec.field("family").text() {
        "categorical" => {
            let plain = Categorical { n_states, codes: codes(spec)? };
            if has_design {
                Box::new(CategoricalLogit { plain, logit: logit(spec, n_states)? })
            } else {
                Box::new(plain)
            }
        }
        "mvnormal" => {
            let covariance = Covariance {
                diagonal: spec.field("diagonal").is_true(),
                tied: spec.field("tied").is_true(),
            };
            Box::new(MvNormal::new(
                n_states,
                columns("y")?,
                design(spec.field("design"))?,
                covariance,
            ))
        }
        "mixture" => {
            let components = spec.field("components").count()?;
            Box::new(Mixture {
                n_states,
                components,
                inner: emission(spec.field("inner"), n_states * components)?,
            })
        }
        "external" => {
            let n_parameters = spec.field("parameters").count()?;
            Box::new(External {
                log_densities: columns("logs")?,
                response: columns("y")?,
                n_parameters,
            })
        }
        "known" => Box::new(KnownStates(codes(spec)?)),
        family => univariate(family, univariate_data(spec, n_states)?)?,
    })
}

pub fn sequences(
    lengths: impl ExactSizeIterator<Item = usize>,
    responses: usize,
) -> Result<Vec<Span>> {
    // The spans, and each response's pieces.
    require_room(lengths.len() * 48 * (1 + responses))?;
    Ok(Span::from_lengths(lengths))
}

fn structure(spec: Value<'_>) -> Result<Structure<'_>> {
    let (initial, transition, n_states) =
        (spec.field("initial"), spec.field("transition"), spec.field("n").count()?);
    let lengths = spec.field("lengths").integers()?.iter().map(|&len| len as usize);
    Ok(Structure {
        n_states,
        sequences: sequences(lengths, spec.field("emissions").len())?,
        weights: spec.field("weights").given().map(Value::reals).transpose()?,
        initial: match initial.field("kind").text() {
            "stationary" => InitialLaw::Stationary,
            "logit" => InitialLaw::Logit(logit(initial, 1)?),
            "carried" => InitialLaw::Carried(initial.field("logs").reals()?),
            _ => InitialLaw::Given,
        },
        transition: match transition.field("kind").text() {
            "sparse" => TransitionLaw::Sparse {
                column_starts: transition.field("p").integers()?,
                rows: transition.field("i").integers()?,
            },
            "logit" => TransitionLaw::Logit(logit(transition, n_states)?),
            _ => TransitionLaw::Dense,
        },
        emissions: spec
            .field("emissions")
            .items()
            .map(|item| emission(item, n_states))
            .collect::<Result<_>>()?,
    })
}

/// The structure and parameters of a spec, or of the short cut that stands in for one.
pub fn read<'a>(spec: Value<'a>, control: Control) -> Result<(Structure<'a>, Cow<'a, [f64]>)> {
    let given = spec.field("parameters").reals().map(Cow::Borrowed);
    if spec.field("rules").given().is_none() {
        return Ok((structure(spec)?, given?));
    }
    let tidy = crate::tidy::read(spec, control);
    let (structure, own) = control.check().and(tidy.ok_or(Error::Invalid("untidy input")))?;
    Ok((structure, given.unwrap_or(Cow::Owned(own))))
}

/// Runs `work` on the model that `spec` describes, with its own parameters.
pub fn with_model(
    spec: &Robj,
    work: impl FnOnce(&Structure, &Hmm, Control) -> Result<Robj>,
) -> Robj {
    let spec = Value::of(spec);
    run(spec.field("threads"), |control| {
        let (structure, parameters) = read(spec, control)?;
        structure.require_memory(4)?;
        work(&structure, &structure.bind(&parameters, control)?, control)
    })
}

pub fn lengths(hmm: &Hmm) -> Vec<usize> {
    hmm.sequences.iter().map(|span| span.len).collect()
}
