"""Resumable jobs that write a directory of Parquet parts."""
