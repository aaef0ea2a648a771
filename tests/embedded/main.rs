//! The `llama:` provider, on SmolLM2-135M-Instruct, or on the size of SmolLM2 in `TEST_MODEL_SIZE`.

mod answers;
mod batching;
mod choices;
mod download;
mod drafts;
mod facts;
mod forks;
mod loading;
mod open_options;
mod process;
mod prompts;
mod redo;
mod resuming;
mod support;
mod tap;
mod thinking;
mod tiny;
mod tools;
