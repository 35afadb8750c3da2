"""What every tactic works with: goals, the facts in hand, and the certificate that is written at the end."""
