use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(schemars, len = 1..)]
    address: std::net::IpAddr,
}

fn main() {}
