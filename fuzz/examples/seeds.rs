//! Writes valid replies of every type into the folder that is named, for the fuzzer to start from.

use std::path::PathBuf;

use output_fuzz::zoo::{Animal, Sampler, Visitor, visit_all};

struct Seeds {
    folder: PathBuf,
    index: u8,
}

impl Visitor for Seeds {
    fn visit<T: Animal>(&mut self) {
        let mut sampler = Sampler::new(&T::schema());
        let mut json = || sampler.valid();
        let replies = [
            format!("Here: {}.", json()).replace('"', "'"),
            json().to_string(),
            format!("<think>{{}}</think>So:\n```json\n{:#}\n```", json()),
        ];
        for (number, reply) in replies.iter().enumerate() {
            let input = [&[self.index], reply.as_bytes()].concat();
            std::fs::write(self.folder.join(format!("{}-{number}", self.index)), input).unwrap();
        }
        self.index += 1;
    }
}

fn main() {
    visit_all(&mut Seeds { folder: std::env::args_os().nth(1).unwrap().into(), index: 0 });
}
