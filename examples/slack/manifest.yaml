# At https://api.slack.com/apps choose "Create New App", then "From a manifest", and paste this.
# The app can write to people and hear its own buttons. It can read no message.
display_information:
  name: Countersign
  description: Asks you before an AI agent acts.
features:
  bot_user:
    display_name: Countersign
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
oauth_config:
  scopes:
    bot:
      - chat:write
settings:
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
