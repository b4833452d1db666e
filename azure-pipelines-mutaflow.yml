# Mutation testing as a stage of Azure Pipelines, written by `mutaflow init --ci azure`. To use it:
#
#   stages:
#   - template: "/azure-pipelines-mutaflow.yml"
#     parameters:
#       parts: 4
#
# Run that same pipeline on main too: pull requests start from the ledger that it saves.
parameters:
- name: name  # of the stage, its cache and its artifacts: letters, digits and _
  type: string
  default: "mutaflow"
- name: mode  # "changed" gates only what a pull request or a commit changes, with no baseline and no full run
  type: string
  default: full
  values: [full, changed]
- name: pool
  type: object
  default: {vmImage: ubuntu-latest}
- name: parts  # the most agents to use; a small edit takes one or none
  type: number
  default: "4"
- name: dependsOn
  type: object
  default: []
- name: workingDirectory  # the folder of pipeline.yaml
  type: string
  default: "."
- name: install  # what pip installs: a git+ address, a wheel or a folder. Empty if the agents have mutaflow
  type: string
  default: "."
- name: comments  # threads on pull requests in Azure Repos; the build service needs "Contribute to pull requests"
  type: boolean
  default: "true"
- name: dotnet  # the SDKs to set up
  type: object
  default: ["10.0.x"]
- name: node  # the version to set up, if any
  type: string
  default: "24.x"
- name: setup  # a template of your own steps for each job that builds, such as signing in to a package feed
  type: string
  default: ""
- name: timeoutInMinutes  # of each job
  type: number
  default: "60"
- name: timeBudget  # testing stops after this long, and the next run goes on. Keep it well below the timeout
  type: string
  default: 45m
- name: fetchDepth  # 0 fetches all history, from which a build may work out its version. Without such a build, 2 is enough
  type: number
  default: "0"
- name: submodules
  type: string
  default: recursive
  values: [recursive, "true", "false"]
- name: lfs
  type: boolean
  default: "false"
- name: server  # Azure DevOps Server, which has no caches and no pipeline artifacts
  type: boolean
  default: "false"
- name: dashboard  # sends the report, with your source, to the Stryker dashboard; it takes the secret STRYKER_DASHBOARD_API_KEY
  type: boolean
  default: "false"

stages:
- stage: ${{ parameters.name }}
  displayName: Mutation testing
  dependsOn: ${{ parameters.dependsOn }}
  pool: ${{ parameters.pool }}
  variables:
    DOTNET_CLI_TELEMETRY_OPTOUT: "1"
    MUTAFLOW_PUBLISH: "false"
    MUTAFLOW_FOLDER: $(Build.SourcesDirectory)/${{ parameters.workingDirectory }}
    MUTAFLOW_MODE: ${{ parameters.mode }}
    MUTAFLOW_TIME_BUDGET: ${{ parameters.timeBudget }}
  jobs:
  # The names of artifacts and caches hold the attempt, as neither can be written twice.
  - job: plan
    timeoutInMinutes: ${{ parameters.timeoutInMinutes }}
    workspace: {clean: all}
    steps:
    - checkout: self
      fetchDepth: ${{ parameters.fetchDepth }}
      fetchTags: "true"
      submodules: ${{ parameters.submodules }}
      lfs: ${{ parameters.lfs }}
    - ${{ each version in parameters.dotnet }}:
      - task: UseDotNet@2
        inputs:
          version: ${{ version }}
    - ${{ if ne(parameters.node, '') }}:
      - task: UseNode@1
        inputs:
          version: ${{ parameters.node }}
      - bash: echo "##vso[task.setvariable variable=version;isOutput=true]$(node --print process.versions.node)"
        name: node
        displayName: Hand on this very release of Node
    - ${{ if ne(parameters.install, '') }}:
      - task: UsePythonVersion@0
        inputs:
          versionSpec: "3.13"
    - ${{ if ne(parameters.setup, '') }}:
      - template: ${{ parameters.setup }}
    - bash: |
        set -e
        [ -z "$INSTALL" ] || python -m pip install "$INSTALL"
        mutaflow --version || { echo "Set the template's parameter 'install' to what pip should install."; exit 3; }
      displayName: Install mutaflow
      env:
        INSTALL: ${{ parameters.install }}
    - ${{ if parameters.server }}:
      - task: DownloadBuildArtifacts@1
        displayName: Restore the ledger
        continueOnError: true  # the first build has none
        inputs:
          buildType: specific
          project: $(System.TeamProjectId)
          pipeline: $(System.DefinitionId)
          buildVersionToDownload: latestFromBranch
          branchName: "refs/heads/main"
          allowPartiallySucceededBuilds: true
          artifactName: ${{ parameters.name }}-ledger
          downloadPath: $(Agent.TempDirectory)
      - bash: '[ ! -d "$DOWNLOADED" ] || { mkdir -p .mutaflow && cp -R "$DOWNLOADED/." .mutaflow; }'
        displayName: Put it in its place
        workingDirectory: $(MUTAFLOW_FOLDER)
        env:
          DOWNLOADED: $(Agent.TempDirectory)/${{ parameters.name }}-ledger
    - ${{ if not(parameters.server) }}:
      # Cache@2 cannot only restore. What it saves here, under "unused", is never restored.
      - task: Cache@2
        displayName: Restore the ledger
        inputs:
          key: 'unused | "${{ parameters.name }}" | "$(Build.BuildId)-$(System.StageAttempt)-$(System.JobAttempt)"'
          restoreKeys: 'ledger | "${{ parameters.name }}" | "$(Agent.OS)"'
          path: $(MUTAFLOW_FOLDER)/.mutaflow
    - bash: |
        echo "##vso[task.setvariable variable=artifact;isOutput=true]$ARTIFACT"
        if [ "$MUTAFLOW_MODE" = changed ]; then  # the job that judges tests all that there is
          mkdir -p .mutaflow && echo "*" > .mutaflow/.gitignore
          echo "##vso[task.setvariable variable=parts;isOutput=true]0"
          echo "##vso[task.setvariable variable=matrix;isOutput=true]{}"
        else
          mutaflow plan --parts "$PARTS"
        fi
      name: plan
      displayName: Plan the parts
      workingDirectory: $(MUTAFLOW_FOLDER)
      target: {commands: restricted}
      env:
        ARTIFACT: ${{ parameters.name }}-plan-$(System.StageAttempt)-$(System.JobAttempt)
        PARTS: ${{ parameters.parts }}
    - ${{ if parameters.server }}:
      - task: PublishBuildArtifacts@1
        displayName: Hand on the ledger and the plan
        inputs:
          ArtifactName: $(plan.artifact)
          PathtoPublish: $(MUTAFLOW_FOLDER)/.mutaflow
    - ${{ if not(parameters.server) }}:
      - task: PublishPipelineArtifact@1
        displayName: Hand on the ledger and the plan
        inputs:
          artifact: $(plan.artifact)
          targetPath: $(MUTAFLOW_FOLDER)/.mutaflow
    - bash: mutaflow publish
      name: error
      displayName: Publish the error
      condition: and(failed(), ne(variables['plan.artifact'], ''))
      workingDirectory: $(MUTAFLOW_FOLDER)

  - job: mutate
    dependsOn: plan
    condition: and(succeeded(), ne(dependencies.plan.outputs['plan.parts'], '0'))
    strategy:
      matrix: $[ dependencies.plan.outputs['plan.matrix'] ]
    variables:
      MUTAFLOW_PLAN: $[ dependencies.plan.outputs['plan.artifact'] ]
      MUTAFLOW_PARTS: $[ dependencies.plan.outputs['plan.parts'] ]
      MUTAFLOW_NODE: $[ dependencies.plan.outputs['node.version'] ]
    timeoutInMinutes: ${{ parameters.timeoutInMinutes }}
    workspace: {clean: all}
    steps:
    - checkout: self
      fetchDepth: ${{ parameters.fetchDepth }}
      fetchTags: "true"
      submodules: ${{ parameters.submodules }}
      lfs: ${{ parameters.lfs }}
    - ${{ each version in parameters.dotnet }}:
      - task: UseDotNet@2
        inputs:
          version: ${{ version }}
    - ${{ if ne(parameters.node, '') }}:
      - task: UseNode@1
        inputs:
          version: $(MUTAFLOW_NODE)
    - ${{ if ne(parameters.install, '') }}:
      - task: UsePythonVersion@0
        inputs:
          versionSpec: "3.13"
    - ${{ if ne(parameters.setup, '') }}:
      - template: ${{ parameters.setup }}
    - bash: |
        set -e
        [ -z "$INSTALL" ] || python -m pip install "$INSTALL"
        mutaflow --version || { echo "Set the template's parameter 'install' to what pip should install."; exit 3; }
      displayName: Install mutaflow
      env:
        INSTALL: ${{ parameters.install }}
    - ${{ if parameters.server }}:
      - task: DownloadBuildArtifacts@1
        displayName: Get the ledger and the plan
        inputs:
          artifactName: $(MUTAFLOW_PLAN)
          downloadPath: $(Agent.TempDirectory)
      - bash: '[ ! -d "$DOWNLOADED" ] || { mkdir -p .mutaflow && cp -R "$DOWNLOADED/." .mutaflow; }'
        displayName: Put it in its place
        workingDirectory: $(MUTAFLOW_FOLDER)
        env:
          DOWNLOADED: $(Agent.TempDirectory)/$(MUTAFLOW_PLAN)
    - ${{ if not(parameters.server) }}:
      - task: DownloadPipelineArtifact@2
        displayName: Get the ledger and the plan
        inputs:
          artifactName: $(MUTAFLOW_PLAN)
          targetPath: $(MUTAFLOW_FOLDER)/.mutaflow
    - bash: mutaflow mutate --part "$MUTAFLOW_PART/$MUTAFLOW_PARTS" --time-budget "$MUTAFLOW_TIME_BUDGET"
      displayName: Test this part's mutants
      workingDirectory: $(MUTAFLOW_FOLDER)
      target: {commands: restricted}
    - ${{ if parameters.server }}:
      - task: PublishBuildArtifacts@1
        displayName: Hand on the verdicts and the logs
        condition: always()
        inputs:
          ArtifactName: $(MUTAFLOW_PLAN)-part-$(MUTAFLOW_PART)-$(System.StageAttempt)-$(System.JobAttempt)
          PathtoPublish: $(MUTAFLOW_FOLDER)/StrykerOutput
    - ${{ if not(parameters.server) }}:
      - task: PublishPipelineArtifact@1
        displayName: Hand on the verdicts and the logs
        condition: always()
        inputs:
          artifact: $(MUTAFLOW_PLAN)-part-$(MUTAFLOW_PART)-$(System.StageAttempt)-$(System.JobAttempt)
          targetPath: $(MUTAFLOW_FOLDER)/StrykerOutput

  # Azure saves a cache only from a job that succeeds. So this one succeeds whatever the result, and `gate` fails.
  - job: merge
    dependsOn: [plan, mutate]
    condition: and(not(canceled()), in(dependencies.plan.result, 'Succeeded', 'SucceededWithIssues'))
    variables:
      MUTAFLOW_PLAN: $[ dependencies.plan.outputs['plan.artifact'] ]
      MUTAFLOW_PARTS: $[ dependencies.plan.outputs['plan.parts'] ]
      MUTAFLOW_NODE: $[ dependencies.plan.outputs['node.version'] ]
    timeoutInMinutes: ${{ parameters.timeoutInMinutes }}
    workspace: {clean: all}
    steps:
    - checkout: self
      fetchDepth: ${{ parameters.fetchDepth }}
      fetchTags: "true"
      submodules: ${{ parameters.submodules }}
      lfs: ${{ parameters.lfs }}
    - ${{ each version in parameters.dotnet }}:
      - task: UseDotNet@2
        inputs:
          version: ${{ version }}
    - ${{ if ne(parameters.node, '') }}:
      - task: UseNode@1
        inputs:
          version: $(MUTAFLOW_NODE)
    - ${{ if ne(parameters.install, '') }}:
      - task: UsePythonVersion@0
        inputs:
          versionSpec: "3.13"
    - ${{ if ne(parameters.setup, '') }}:
      - template: ${{ parameters.setup }}
    - bash: |
        set -e
        [ -z "$INSTALL" ] || python -m pip install "$INSTALL"
        mutaflow --version || { echo "Set the template's parameter 'install' to what pip should install."; exit 3; }
      displayName: Install mutaflow
      env:
        INSTALL: ${{ parameters.install }}
    - ${{ if not(parameters.server) }}:
      - task: Cache@2
        displayName: Save the ledger when the job ends
        inputs:
          key: 'ledger | "${{ parameters.name }}" | "$(Agent.OS)" | "$(Build.BuildId)-$(System.StageAttempt)-$(System.JobAttempt)"'
          path: $(MUTAFLOW_FOLDER)/.mutaflow
    - ${{ if parameters.server }}:
      - task: DownloadBuildArtifacts@1
        displayName: Get the ledger and the plan
        inputs:
          artifactName: $(MUTAFLOW_PLAN)
          downloadPath: $(Agent.TempDirectory)
      - bash: '[ ! -d "$DOWNLOADED" ] || { mkdir -p .mutaflow && cp -R "$DOWNLOADED/." .mutaflow; }'
        displayName: Put it in its place
        workingDirectory: $(MUTAFLOW_FOLDER)
        env:
          DOWNLOADED: $(Agent.TempDirectory)/$(MUTAFLOW_PLAN)
    - ${{ if not(parameters.server) }}:
      - task: DownloadPipelineArtifact@2
        displayName: Get the ledger and the plan
        inputs:
          artifactName: $(MUTAFLOW_PLAN)
          targetPath: $(MUTAFLOW_FOLDER)/.mutaflow
    - ${{ if parameters.server }}:
      - task: DownloadBuildArtifacts@1
        displayName: Get the parts
        condition: and(succeeded(), ne(variables['MUTAFLOW_PARTS'], '0'))
        inputs:
          downloadType: specific
          itemPattern: $(MUTAFLOW_PLAN)-part-*/**
          downloadPath: $(Agent.TempDirectory)/parts
    - ${{ if not(parameters.server) }}:
      - task: DownloadPipelineArtifact@2
        displayName: Get the parts
        condition: and(succeeded(), ne(variables['MUTAFLOW_PARTS'], '0'))
        inputs:
          itemPattern: $(MUTAFLOW_PLAN)-part-*/**
          targetPath: $(Agent.TempDirectory)/parts
    - bash: |
        if [ "$MUTAFLOW_MODE" = changed ]; then  # a pull request's first parent is its target
          mutaflow changed --since HEAD^1 --gate --time-budget "$MUTAFLOW_TIME_BUDGET"
        else
          mutaflow merge "$AGENT_TEMPDIRECTORY/parts" && mutaflow verify --time-budget "$MUTAFLOW_TIME_BUDGET"
        fi
        echo "##vso[task.setvariable variable=exit_code;isOutput=true]$?"
      name: verify
      displayName: Merge the parts, and judge
      workingDirectory: $(MUTAFLOW_FOLDER)
      target: {commands: restricted}
    - bash: mutaflow publish
      name: publish
      displayName: Publish the result
      workingDirectory: $(MUTAFLOW_FOLDER)
    - ${{ if parameters.comments }}:
      - bash: mutaflow comment
        displayName: Comment on the pull request
        condition: and(succeeded(), eq(variables['Build.Reason'], 'PullRequest'))
        workingDirectory: $(MUTAFLOW_FOLDER)
        env:
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)
    - ${{ if parameters.dashboard }}:
      - bash: mutaflow dashboard || echo "##vso[task.logissue type=warning;]The dashboard did not get the report."
        displayName: Send the report to the Stryker dashboard
        condition: and(succeeded(), ne(variables['Build.Reason'], 'PullRequest'))
        workingDirectory: $(MUTAFLOW_FOLDER)
        env:
          STRYKER_DASHBOARD_API_KEY: $(STRYKER_DASHBOARD_API_KEY)
    - ${{ if parameters.server }}:
      - task: PublishBuildArtifacts@1
        displayName: Save the ledger
        inputs:
          ArtifactName: ${{ parameters.name }}-ledger
          PathtoPublish: $(MUTAFLOW_FOLDER)/.mutaflow
    - ${{ if parameters.server }}:
      - task: PublishBuildArtifacts@1
        displayName: Publish the reports
        inputs:
          ArtifactName: ${{ parameters.name }}-reports-$(System.StageAttempt)-$(System.JobAttempt)
          PathtoPublish: $(MUTAFLOW_FOLDER)/StrykerOutput
    - ${{ if not(parameters.server) }}:
      - task: PublishPipelineArtifact@1
        displayName: Publish the reports
        inputs:
          artifact: ${{ parameters.name }}-reports-$(System.StageAttempt)-$(System.JobAttempt)
          targetPath: $(MUTAFLOW_FOLDER)/StrykerOutput
    - task: PublishTestResults@2
      displayName: Fill the Tests tab
      inputs:
        testResultsFormat: JUnit
        testResultsFiles: junit.xml
        searchFolder: $(MUTAFLOW_FOLDER)/StrykerOutput/ci
        testRunTitle: ${{ parameters.name }}
    - task: PublishBuildArtifacts@1
      displayName: Fill the Scans tab
      inputs:
        ArtifactName: CodeAnalysisLogs
        PathtoPublish: $(MUTAFLOW_FOLDER)/StrykerOutput/ci/mutaflow.sarif

  - job: gate
    dependsOn: merge
    condition: not(canceled())
    variables:
      MUTAFLOW_EXIT_CODE: $[ dependencies.merge.outputs['verify.exit_code'] ]
    steps:
    - checkout: none
    - bash: |
        echo "Exit code: ${MUTAFLOW_EXIT_CODE:-none, as an earlier job failed}. The run's summary has the result."
        exit "${MUTAFLOW_EXIT_CODE:-2}"
      displayName: Pass or fail
