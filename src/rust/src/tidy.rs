//! Reads a plain model and bare numbers as the user passed them, since on a few thousand rows
//! building a spec in R costs more than the recursions do.
//!
//! Only what needs no conversion is taken. For anything else the answer is `None`, and R tidies or
//! explains. `R/spec-tidy.R` passes the rules.

use hmmkit_core::chain::{InitialLaw, TransitionLaw};
use hmmkit_core::control::Control;
use hmmkit_core::data::{Codes, Column, Summary, rising_lengths, summarize};
use hmmkit_core::emission::{Categorical, Covariance, Emission, MvNormal, UnivariateData};
use hmmkit_core::model::Structure;

use crate::spec::{sequences, tabled_count, univariate};
use crate::value::Value;

fn only_if(holds: bool) -> Option<()> {
    holds.then_some(())
}

struct Reader<'a> {
    rules: Value<'a>,
    states: Value<'a>,
    emission: Value<'a>,
    data: Value<'a>,
    columns: Vec<Column<'a>>,
    parameters: Vec<f64>,
}

impl<'a> Reader<'a> {
    fn names_states(&self, labels: Option<Value>) -> bool {
        labels.is_none_or(|labels| labels.is_identical(self.states))
    }

    /// Takes a vector with a number for each state.
    fn read_vector(&mut self, vector: Value) -> Option<()> {
        let is_bare = !vector.has_class() && vector.attribute(c"dim").given().is_none();
        only_if(is_bare && vector.len() == self.states.len())?;
        only_if(self.names_states(vector.attribute(c"names").given()))?;
        self.parameters.extend_from_slice(vector.reals().ok()?);
        Some(())
    }

    /// Takes a matrix with a row for each state, and returns its width.
    fn read_matrix(&mut self, matrix: Value) -> Option<usize> {
        let (rows, columns) = matrix.shape().filter(|_| !matrix.has_class())?;
        only_if(rows == self.states.len() && columns > 0 && self.names_states(matrix.dimnames(0)))?;
        self.parameters.try_reserve(matrix.len()).ok()?;
        self.parameters.extend_from_slice(matrix.reals().ok()?);
        Some(columns)
    }

    /// The summary of each column, if all hold something and nothing is huge.
    fn summaries(&self, control: Control) -> Option<Vec<Summary>> {
        let largest = self.rules.field("largest_number").number().ok()?;
        let is_usable = |s: &Summary| s.min <= s.max && -largest <= s.min && s.max <= largest;
        let summary = |column| summarize(column, control).ok().filter(is_usable);
        self.columns.iter().map(summary).collect()
    }

    fn vector_data(&mut self, control: Control) -> Option<(Summary, Column<'a>)> {
        only_if(self.data.attribute(c"dim").given().is_none())?;
        Some((self.summaries(control)?.pop()?, self.columns.pop()?))
    }

    fn categorical(&mut self, control: Control) -> Option<Box<dyn Emission + 'a>> {
        let prob = self.emission.field("prob");
        let symbols = self.read_matrix(prob).filter(|_| self.emission.len() == 2)?;
        let are_levels = |labels: Value| {
            let levels = self.data.attribute(c"levels");
            self.data.inherits(c"factor")
                && labels.are_distinct_labels()
                && labels.is_identical(levels)
        };
        only_if(prob.dimnames(1).map_or(!self.data.has_class(), are_levels))?;
        let (summary, column) = self.vector_data(control)?;
        only_if(summary.all_whole && summary.min >= 1.0 && summary.max <= symbols as f64)?;
        let codes = Codes::counting(column, 1, symbols);
        Some(Box::new(Categorical { n_states: self.states.len(), codes }))
    }

    fn univariate(&mut self, name: &str, control: Control) -> Option<Box<dyn Emission + 'a>> {
        let family = self.rules.field("families").field(name);
        let fields = family.field("links").attribute(c"names");
        only_if(name != "binomial" && fields.len() + 1 == self.emission.len())?;
        for field in fields.texts() {
            self.read_vector(self.emission.field(field))?;
        }
        let (n_states, (summary, response)) = (self.states.len(), self.vector_data(control)?);
        let is_count = summary.all_whole && summary.min >= 0.0 && summary.max < 1e15;
        let largest_count = match family.field("support").text() {
            "real" => None,
            "positive" if summary.min > 0.0 => None,
            "count" if is_count => tabled_count(summary.max, response.rows(), n_states),
            _ => return None,
        };
        let data = UnivariateData { largest_count, ..UnivariateData::plain(n_states, response) };
        univariate(name, data).ok()
    }

    fn mvnormal(&mut self, control: Control) -> Option<Box<dyn Emission + 'a>> {
        let (mean, sigma) = (self.emission.field("mean"), self.emission.field("sigma"));
        only_if(self.emission.len() == 4 && self.emission.field("covariance").text() == "full")?;
        let (n, d) = (self.states.len(), self.read_matrix(mean)?);
        let names_variables =
            |names: Value| mean.dimnames(1).is_some_and(|own| own.is_identical(names));
        only_if(d == self.data.shape()?.1 && self.data.dimnames(1).is_none_or(names_variables))?;
        let matrices = sigma.items().map(|one| one.matrix().ok().filter(|one| one.dim() == (d, d)));
        let matrices: Vec<_> = matrices.collect::<Option<_>>()?;
        only_if(matrices.len() == n && self.names_states(sigma.attribute(c"names").given()))?;
        for cell in (0..d).flat_map(|column| (column..d).map(move |row| (row, column))) {
            self.parameters.extend(matrices.iter().map(|matrix| matrix[cell]));
        }
        self.summaries(control)?;
        let full = Covariance { diagonal: false, tied: false };
        Some(Box::new(MvNormal::new(n, std::mem::take(&mut self.columns), None, full)))
    }
}

/// The structure and parameters that the general spec would give.
pub fn read<'a>(spec: Value<'a>, control: Control) -> Option<(Structure<'a>, Vec<f64>)> {
    let [model, data, rules] = ["model", "data", "rules"].map(|name| spec.field(name));
    let [states, emission, transition] =
        ["states", "emission", "transition"].map(|name| model.field(name));
    let family = emission.field("family").text();
    let is_absent = |name: &&str| model.field(name).given().is_none();
    let n_states = states.len();
    only_if(
        model.inherits(c"hmmkit_model")
            && emission.inherits(c"hmmkit_emission")
            && model.field("format_version").is_identical(rules.field("format_version"))
            && ["covariates", "responses", "pattern"].iter().all(is_absent)
            && model.field("stationary").flag() == Some(false)
            && states.are_distinct_labels()
            && (1..rules.field("fewest_compressed_states").count().ok()?).contains(&n_states)
            && data.is_numbers()
            && (!data.has_class() || family == "categorical"),
    )?;
    let columns = data.columns().ok()?;
    let rows = columns.first()?.rows();
    only_if(rows <= i32::MAX as usize)?;
    let lengths = match spec.field("id").given() {
        None => vec![rows],
        Some(id) => {
            let is_plain = !id.has_class()
                || id.inherits(c"factor") && id.attribute(c"levels").are_distinct_labels();
            only_if(is_plain && id.is_numbers() && id.shape().is_none() && id.len() == rows)?;
            rising_lengths(&id.column().ok()?, control).ok()?
        }
    };
    let mut reader = Reader { rules, states, emission, data, columns, parameters: Vec::new() };
    reader.read_vector(model.field("initial"))?;
    only_if(
        reader.read_matrix(transition)? == n_states && reader.names_states(transition.dimnames(1)),
    )?;
    let emission = match family {
        "categorical" => reader.categorical(control),
        "mvnormal" => reader.mvnormal(control),
        name => reader.univariate(name, control),
    }?;
    let structure = Structure {
        n_states,
        sequences: sequences(lengths.into_iter(), 1).ok()?,
        weights: None,
        initial: InitialLaw::Given,
        transition: TransitionLaw::Dense,
        emissions: vec![emission],
    };
    Some((structure, reader.parameters))
}
