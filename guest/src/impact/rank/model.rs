//! The fitted model: one hidden layer of rectified linear units over the features of a file or a passage.
//!
//! A weights file opens with a line of its features' names, separated by spaces. Little-endian
//! `f32`s follow, a unit after another: its output weight, its bias, then a weight for each feature.
//! `just refit` writes the files, and a test compares their names with those in the code.

/// The inputs to a model, as parallel lists.
#[derive(Clone)]
pub struct Features {
    /// Each is a prefix, which may be empty, and the rest.
    names: Vec<[&'static str; 2]>,
    pub values: Vec<f32>,
}

impl Default for Features {
    fn default() -> Self {
        const ROOM: usize = 160;
        Self { names: Vec::with_capacity(ROOM), values: Vec::with_capacity(ROOM) }
    }
}

impl Features {
    pub fn add(&mut self, name: &'static str, value: f32) {
        self.add_kind("", name, value);
    }

    /// Adds a feature that is derived from another, such as the `best_` of some `title_bm25`s.
    pub fn add_kind(&mut self, prefix: &'static str, name: &'static str, value: f32) {
        self.names.push([prefix, name]);
        self.values.push(value);
    }

    pub fn names(&self) -> Vec<String> {
        self.names.iter().map(|parts| parts.concat()).collect()
    }

    pub fn add_flag(&mut self, name: &'static str, condition: bool) {
        self.add(name, super::indicator(condition));
    }
}

pub struct Model {
    feature_names: &'static str,
    numbers: &'static [[u8; 4]],
}

impl Model {
    pub const CHANGE: Self = Self::read(include_bytes!("../weights/change.weights"));
    pub const TASK: Self = Self::read(include_bytes!("../weights/task.weights"));
    pub const REPORT: Self = Self::read(include_bytes!("../weights/report.weights"));
    pub const SUSPECT: Self = Self::read(include_bytes!("../weights/suspect.weights"));
    pub const PASSAGE: Self = Self::read(include_bytes!("../weights/passage.weights"));

    /// Runs at compile time, so a file of the wrong shape fails the build.
    const fn read(file: &'static [u8]) -> Self {
        let mut end_of_names = 0;
        while file[end_of_names] != b'\n' {
            end_of_names += 1;
        }
        let (header, body) = file.split_at(end_of_names + 1);
        let Ok(feature_names) = str::from_utf8(header) else { panic!("the names are not text") };
        let (numbers, remainder) = body.as_chunks();
        assert!(remainder.is_empty(), "the last weight is cut short");
        Self { feature_names, numbers }
    }

    pub fn score(&self, features: &Features) -> f32 {
        debug_assert_eq!(
            features.names(),
            Vec::from_iter(self.feature_names.split_whitespace()),
            "the weights were fitted for other features; run `just refit`"
        );
        // Many features are 0, and leaving them out here saves that work in every unit.
        let mut present = Vec::with_capacity(features.values.len());
        for (position, &value) in features.values.iter().enumerate() {
            if value != 0.0 {
                present.push((position, value));
            }
        }

        let mut score = 0.0;
        for unit in self.numbers.chunks_exact(features.values.len() + 2) {
            let output_weight = f32::from_le_bytes(unit[0]);
            let bias = f32::from_le_bytes(unit[1]);
            let weights = &unit[2..];
            let mut input = 0.0;
            for &(position, value) in &present {
                input += f32::from_le_bytes(weights[position]) * value;
            }
            score += output_weight * (input + bias).max(0.0);
        }
        score
    }

    #[cfg(test)]
    pub fn feature_names(&self) -> Vec<&'static str> {
        self.feature_names.split_whitespace().collect()
    }

    #[cfg(test)]
    pub fn has_whole_units(&self) -> bool {
        !self.numbers.is_empty()
            && self.numbers.len().is_multiple_of(self.feature_names().len() + 2)
    }
}
