# Scrapes a server on this machine. From elsewhere, add "scheme: https". Make the token beside this file:
#   (umask 077; countersign token create prometheus --role auditor > countersign.token)
rule_files: [alerts.yml]
scrape_configs:
  - job_name: countersign
    scrape_interval: 30s
    authorization: {credentials_file: countersign.token}
    static_configs:
      - targets: ["127.0.0.1:8420"]
