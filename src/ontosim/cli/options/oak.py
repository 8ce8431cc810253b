"""The --oak option, which adds OAK's columns to a list of pairs."""

import click

from ontosim.cli.messages import print_message
from ontosim.measures.measure import Measure

oak_option = click.option(
    "--oak", is_flag=True, help="Add OAK's columns: common ancestor, IC in bits, Jaccard and Phenodigm."
)


def print_oak_unit(measure: Measure, oak: bool) -> None:
    if oak:
        information = measure.inputs.information
        unit = "in bits (log base 2)" if information.is_in_nats else "unscaled"
        print_message(f"Note: OAK's columns give IC {unit}, {information.source}.")
