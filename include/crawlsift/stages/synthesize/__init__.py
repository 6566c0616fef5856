"""Synthesize: pick ▸ split, then the job asks its server, then vet."""
